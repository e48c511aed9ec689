package agy

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

// Flags that only some versions have. Probe.Features lists those found in the
// help text.
const (
	flagSettings = "--settings"
	flagSandbox  = "--sandbox"
	flagEffort   = "--effort"
	flagSchema   = "--json-schema"
)

const (
	keyVariable = "GEMINI_API_KEY"
	// quotaWait bounds the one query that a probe can do without.
	quotaWait      = 10 * time.Second
	maxProbeOutput = 1 << 20
)

func (backend) Probe(ctx context.Context, cli backends.CLI) (backends.Probe, error) {
	dir, err := os.MkdirTemp("", "coagent8-probe-")
	if err != nil {
		return backends.Probe{}, contract.Errorf(contract.ProcessError,
			"A temporary folder for %s could not be made: %v. Check the temporary directory.", title, err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	p := prober{cli: withoutUpdater(cli), dir: dir}

	// The steps wait for each other on purpose. The editor's launcher would open
	// a window for "models", and a signed-out "/usage" may open a browser.
	probe, err := p.identify(ctx)
	if err == nil {
		probe.Models, probe.SignedIn, err = p.catalog(ctx)
	}
	if err == nil && probe.SignedIn {
		p.addBilling(ctx, &probe)
	}
	if ctx.Err() != nil {
		return backends.Probe{}, context.Cause(ctx)
	}
	return probe, err
}

// A prober runs agy's queries in an empty folder.
type prober struct {
	cli backends.CLI
	dir string
}

// printed is what one query wrote.
type printed struct {
	stdout, stderr string
	failed         bool
}

func (p prober) query(ctx context.Context, args ...string) (printed, error) {
	spec := proc.Spec{Path: p.cli.Path, Args: slices.Concat(p.cli.Args, args), Dir: p.dir, Env: p.cli.Env}
	out, err := proc.Run(ctx, spec, proc.RunOptions{MaxStdout: maxProbeOutput})
	if err != nil {
		return printed{}, contract.Errorf(contract.ProcessError,
			"`agy %s` could not be run: %v. Check that it works in a terminal.", strings.Join(args, " "), err)
	}
	return printed{string(out.Stdout), out.Stderr, out.Exit.Code != 0 || out.Exit.Signal != ""}, nil
}

func (o printed) failure(command string) error {
	return contract.Errorf(contract.ProcessError, "`agy %s` failed. Check that it works in a terminal. It said: %s",
		command, wire.Excerpt(o.stderr+"\n"+o.stdout))
}

func (p prober) identify(ctx context.Context) (backends.Probe, error) {
	var version, help printed
	var queries errgroup.Group
	queries.Go(func() (err error) {
		defer contract.Recover(&err)
		version, err = p.query(ctx, "--version")
		return err
	})
	queries.Go(func() (err error) {
		defer contract.Recover(&err)
		help, err = p.query(ctx, "--help")
		return err
	})
	if err := queries.Wait(); err != nil {
		return backends.Probe{}, err
	}
	if version.failed {
		return backends.Probe{}, version.failure("--version")
	}
	return recognise(p.cli.Path, version.stdout, help.stdout+"\n"+help.stderr)
}

// recognise reads the version and features from what the program at path
// printed, and refuses one that cannot run our turns.
func recognise(path, versionText, help string) (backends.Probe, error) {
	var major, minor, patch int
	if _, err := fmt.Sscanf(strings.TrimSpace(versionText), "%d.%d.%d", &major, &minor, &patch); err != nil {
		return backends.Probe{}, contract.Errorf(contract.CLIUnsupported,
			"%s does not look like the %s: its version is %q. Set AGY_PATH to the right program.", path, title, wire.Excerpt(versionText))
	}
	probe := backends.Probe{Version: strings.Fields(versionText)[0]}

	words := strings.FieldsFunc(help, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') })
	// Go's flag package prints a flag with one dash, and accepts both.
	lacks := func(flag string) bool { return !slices.Contains(words, flag) && !slices.Contains(words, flag[1:]) }
	needed := []string{"--input-format", "--output-format", "--disable-slash-commands", "--add-dir", "--conversation"}
	missing := slices.IndexFunc(needed, lacks)
	switch {
	case missing >= 0 && major == 1 && minor >= 100: // The editor numbers its releases as VS Code does.
		return backends.Probe{}, contract.Errorf(contract.CLIUnsupported,
			"%s is the launcher of the Antigravity editor, not the %s, which has the same name. Install the CLI and set AGY_PATH to it.", path, title)
	case major < 1 || major == 1 && minor < 3:
		return backends.Probe{}, contract.Errorf(contract.CLIUnsupported,
			"%s %s is too old. Update it to 1.3 or later.", title, probe.Version)
	case missing >= 0:
		return backends.Probe{}, contract.Errorf(contract.CLIUnsupported,
			"%s %s has no %s flag, which coagent8 needs. Update both programs.", title, probe.Version, needed[missing])
	}
	probe.Features = slices.DeleteFunc([]string{flagSettings, flagSandbox, flagEffort, flagSchema}, lacks)
	return probe, nil
}

// catalog is the sign-in check too: the login is in a keyring, so no file
// shows it.
func (p prober) catalog(ctx context.Context) (models []contract.Model, signedIn bool, err error) {
	out, err := p.query(ctx, "models")
	if err != nil {
		return nil, false, err
	}
	if !out.failed {
		return parseCatalog(out.stdout), true, nil
	}
	if codeOf(out.stderr+out.stdout) == contract.AuthRequired {
		return nil, false, nil
	}
	return nil, false, out.failure("models")
}

// addBilling asks for the quota, which only a subscription has. A failure
// leaves billing unknown.
func (p prober) addBilling(ctx context.Context, probe *backends.Probe) {
	ctx, cancel := context.WithTimeout(ctx, quotaWait)
	defer cancel()
	out, err := p.query(ctx, "-p", "/usage", "--output-format", "json")
	if err != nil {
		return
	}
	quota, subscribed := parseQuota(out.stdout, time.Now())
	hasKey := p.cli.Env.Get(keyVariable) != ""
	switch {
	case subscribed:
		probe.Billing, probe.Quota = backends.BillingSubscription, quota
		if hasKey {
			probe.Withhold = []string{keyVariable}
		}
	case hasKey:
		probe.Billing = backends.BillingAPIKey
	}
}
