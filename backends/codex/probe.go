package codex

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

const (
	probeGrace = 2 * time.Second
	// quotaWait bounds the one query that always needs the network. A probe is
	// good without it.
	quotaWait = 2 * time.Second
)

// Probe first asks without the inherited API keys, to learn whether Codex needs
// them.
func (backend) Probe(ctx context.Context, cli backends.CLI) (backends.Probe, error) {
	inherited := slices.DeleteFunc(apiKeys(), func(name string) bool { return cli.Env.Get(name) == "" || cli.Passes(name) })
	keyless := cli
	keyless.Env = cli.Env.Without(inherited...)
	found, config, err := probe(ctx, keyless)
	switch {
	case err != nil || len(inherited) == 0:
	case found.SignedIn:
		needed := config.Providers[config.Provider].variables()
		for _, name := range inherited {
			if !slices.Contains(needed, name) {
				found.Withhold = append(found.Withhold, name)
			}
		}
	default:
		found, _, err = probe(ctx, cli)
	}
	return found, err
}

func probe(ctx context.Context, cli backends.CLI) (found backends.Probe, config settings, err error) {
	// Codex passes over a bubblewrap below its own folder, so this is an empty one, as in a turn.
	dir, err := os.MkdirTemp("", "coagent8-codex-")
	if err != nil {
		return found, config, contract.Errorf(contract.ProcessError,
			"No temporary folder could be made for checking Codex: %v. Check the system's temporary folder.", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	c, err := connect(ctx, cli, dir, "")
	if err != nil {
		return found, config, err
	}
	defer func() {
		if ctx.Err() != nil {
			c.Abort(0, nil) // A probe has nothing to save, and its caller may have no time left.
		}
		c.Finish(probeGrace)
	}()
	askedSettings := c.askSettings()
	triedSandbox := c.trySandbox(dir)

	if found.Version, err = c.version(ctx); err != nil {
		if contract.HasCode(err, contract.ProcessError) {
			found.Version = printedVersion(ctx, cli, dir)
			err = cmp.Or(context.Cause(ctx), c.explainStart(found.Version), err)
		}
		return found, config, err
	}
	if config, err = c.settings(ctx, askedSettings); err != nil {
		return found, config, err
	}
	if err = c.signIn(ctx, cli); err != nil {
		return found, config, err
	}
	askedAccount := c.request("account/read", struct{}{})
	askedModels := c.request("model/list", modelListParams{})
	var login account
	if err = c.await(ctx, askedAccount, &login); err != nil {
		return found, config, err
	}
	found.Billing = login.billing()
	found.SignedIn = found.Billing != ""
	found.OpenCatalog = found.Billing == backends.BillingProvider || config.BaseURL != "" ||
		cmp.Or(config.Provider, "openai") != "openai"

	if err = c.readCatalog(ctx, askedModels, &found); err != nil {
		return found, config, err
	}
	found.DefaultModel = cmp.Or(config.Model, found.DefaultModel)
	if found.SignedIn {
		// No turn could run without it, so this Codex must not pass for ready.
		if err = c.confirmSandbox(ctx, triedSandbox); err != nil {
			return found, config, err
		}
		found.Commands = true
	}
	if found.Billing == backends.BillingSubscription {
		found.Quota = c.readQuota(ctx)
	}
	return found, config, context.Cause(ctx)
}

// printedVersion returns what --version says, or "".
func printedVersion(ctx context.Context, cli backends.CLI, dir string) string {
	spec := proc.Spec{Path: cli.Path, Args: slices.Concat(cli.Args, []string{"--version"}), Dir: dir, Env: cli.Env}
	output, _ := proc.Run(ctx, spec, proc.RunOptions{MaxStdout: 1 << 10}) // A failure names no version.
	for word := range strings.FieldsSeq(string(output.Stdout)) {
		if versionNumbers(word) != nil {
			return word
		}
	}
	return ""
}

type account struct {
	Account *struct {
		Type string `json:"type"`
	} `json:"account"`
	RequiresLogin bool `json:"requiresOpenaiAuth"`
}

// billing is empty when Codex is signed out.
func (a account) billing() backends.Billing {
	switch {
	case !a.RequiresLogin:
		return backends.BillingProvider
	case a.Account == nil:
		return ""
	case a.Account.Type == "chatgpt":
		return backends.BillingSubscription
	case a.Account.Type == "apiKey":
		return backends.BillingAPIKey
	}
	return backends.BillingProvider
}

type modelListParams struct {
	Cursor string `json:"cursor,omitempty"`
}

type modelPage struct {
	Data []struct {
		ID        string `json:"id"`
		Model     string `json:"model"`
		IsDefault bool   `json:"isDefault"`
		Usual     string `json:"defaultReasoningEffort"`
		Efforts   []struct {
			Name string `json:"reasoningEffort"`
		} `json:"supportedReasoningEfforts"`
	} `json:"data"`
	NextCursor string `json:"nextCursor"`
}

func (c *client) readCatalog(ctx context.Context, asked *call, found *backends.Probe) error {
	found.DefaultEfforts = map[string]string{}
	for {
		var page modelPage
		if err := c.await(ctx, asked, &page); err != nil {
			return err
		}
		for _, entry := range page.Data {
			// A thread takes the model field; id only names the picker's entry.
			model := contract.Model{ID: cmp.Or(entry.Model, entry.ID)}
			if entry.ID != "" && entry.ID != model.ID {
				model.Aliases = []string{entry.ID}
			}
			for _, effort := range entry.Efforts {
				model.Efforts = append(model.Efforts, effort.Name)
			}
			if entry.IsDefault {
				found.DefaultModel = model.ID
			}
			found.Models, found.DefaultEfforts[model.ID] = append(found.Models, model), entry.Usual
		}
		if page.NextCursor == "" || len(page.Data) == 0 {
			return nil
		}
		asked = c.request("model/list", modelListParams{Cursor: page.NextCursor})
	}
}

func (c *client) readQuota(ctx context.Context) *contract.Quota {
	ctx, cancel := context.WithTimeout(ctx, quotaWait)
	defer cancel()
	var limits rateLimits
	if c.await(ctx, c.request("account/rateLimits/read", nil), &limits) != nil {
		return nil
	}
	return limits.tightest(time.Now())
}
