package claude

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/security"
	"coagent8/storage"
)

// A sandbox confines a worker's commands. It is a key of the settings.
type sandbox struct {
	Enabled bool `json:"enabled"`
	// Without FailIfUnavailable, commands would run unconfined after a warning.
	FailIfUnavailable bool `json:"failIfUnavailable"`
	AllowUnsandboxed  bool `json:"allowUnsandboxedCommands"`
	Filesystem        struct {
		AllowWrite []string `json:"allowWrite"`
		DenyWrite  []string `json:"denyWrite"`
	} `json:"filesystem"`
	Credentials struct {
		Variables []hiddenVariable `json:"envVars"`
	} `json:"credentials"`

	// variables are for the CLI, which hands them to commands.
	variables security.Env
	// short is a private folder with a short path, for the CLI's own temporary
	// files. The sandbox's sockets go there, and their paths are limited to about
	// 100 bytes.
	short string
	// dir is the checkout, and git what its .git held before the turn.
	dir string
	git []string
}

type hiddenVariable struct {
	Name string `json:"name"`
	Mode string `json:"mode"`
}

// whyNoCommands says what keeps a worker from running commands, and what would let
// it, or returns "". It tries the sandbox: the CLI itself only looks for the programs,
// and where namespaces are forbidden would offer commands that all fail.
func whyNoCommands(ctx context.Context, env security.Env, turn backends.Turn) string {
	spec := proc.Spec{Dir: turn.Scratch, Hold: turn.Hold}
	var broken string
	switch path := env.Get("PATH"); {
	case runtime.GOOS != "darwin" && runtime.GOOS != "linux":
		return "It has no sandbox for commands on this system. Use it in WSL, or use another backend."
	case olderThan(turn.Probe.Version, sandboxVersion):
		return "Version " + turn.Probe.Version + " does not confirm its sandbox, as " + sandboxVersion + " and later do. Run `claude update`."
	case runtime.GOOS == "darwin":
		spec.Path, spec.Args = "/usr/bin/sandbox-exec", []string{"-p", "(version 1)(allow default)"}
		broken = "Its sandbox cannot start. Run coagent8 outside any other sandbox."
	case proc.LookPath("socat", path) == "" || proc.LookPath("bwrap", path) == "":
		return "Its sandbox needs bwrap and socat. Install the packages bubblewrap and socat."
	default:
		spec.Path = proc.LookPath("bwrap", path)
		spec.Args = []string{"--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--dev", "/dev", "--proc", "/proc"}
		broken = "Its sandbox cannot start. Let bwrap create user namespaces, which containers and AppArmor often deny."
	}
	spec.Args = append(spec.Args, "/bin/sh", "-c", ":")
	if output, err := proc.Run(ctx, spec, proc.RunOptions{MaxStdout: 4096}); err != nil || output.Exit.Code != 0 {
		return broken
	}
	return ""
}

func newSandbox(env security.Env, turn backends.Turn) (*sandbox, error) {
	worker, err := wire.NewWorker(turn)
	if err != nil {
		return nil, err
	}
	config := filepath.Join(turn.Scratch, "config")
	// The CLI puts this file's text before each command, inside the sandbox, and after
	// what it took from the user's login shell. In its own environment, these values
	// would choose the programs that it runs outside.
	exports := filepath.Join(turn.Scratch, "exports.sh")
	var short string
	if err = errors.Join(mirrorConfig(env, config), os.WriteFile(exports, []byte(wire.Exports(worker.Variables)), 0o600)); err == nil {
		// Not storage.NewScratch: all users share /tmp, so we sweep nothing there.
		short, err = os.MkdirTemp("/tmp", "coagent8-")
	}
	if err != nil {
		return nil, contract.Errorf(contract.SandboxUnavailable,
			"Claude Code's sandbox could not be prepared: %v. Check the free space and permissions of the data folder and /tmp.", err)
	}
	s := &sandbox{Enabled: true, FailIfUnavailable: true, short: short, dir: turn.Dir, git: gitEntries(turn.Dir), variables: security.Env{
		"TMPDIR=" + short, "CLAUDE_CODE_TMPDIR=" + short, "CLAUDE_ENV_FILE=" + exports,
		// A command that ends later would begin a turn that nobody asked for.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		// The CLI adds a line to the global ignore file that these two lead to.
		"XDG_CONFIG_HOME=" + config, "GIT_CONFIG_GLOBAL=" + os.DevNull,
	}}
	s.Filesystem.AllowWrite = worker.Writable
	s.Filesystem.DenyWrite = []string{filepath.Join(turn.Dir, ".git")}
	for _, name := range []string{
		apiKeyVariable, "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
		"CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
	} {
		s.Credentials.Variables = append(s.Credentials.Variables, hiddenVariable{Name: name, Mode: "deny"})
	}
	// An earlier turn may have been killed together with us.
	sweep(turn.Dir)
	return s, nil
}

// remove is for when the CLI has gone.
func (s *sandbox) remove() {
	sweep(s.dir)
	sweepGit(s.dir, s.git)
	_ = storage.RemoveTree(s.short) // The system clears what stays.
}

// mirrorConfig links all of the user's configuration folder but Git's part into
// a new one, since a login helper or a build tool may need its own.
func mirrorConfig(env security.Env, mirror string) error {
	if err := os.MkdirAll(mirror, 0o700); err != nil {
		return err
	}
	original := env.Get("XDG_CONFIG_HOME")
	if !filepath.IsAbs(original) {
		original = env.ExpandHome("~/.config")
	}
	entries, _ := os.ReadDir(original) // There need not be one.
	for _, entry := range entries {
		if entry.Name() == "git" {
			continue
		}
		err := os.Symlink(filepath.Join(original, entry.Name()), filepath.Join(mirror, entry.Name()))
		if err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}
