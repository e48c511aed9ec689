package acp

import (
	"fmt"
	"slices"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

func geminiProfile() profile {
	return profile{
		id: "gemini", title: "Gemini CLI", arguments: []string{"--acp"}, npm: "@google/gemini-cli",
		key: geminiKey, variables: []string{"GEMINI_*", "GOOGLE_*"},
		files:     []string{".gemini/settings.json", ".gemini/oauth_creds.json", ".gemini/google_accounts.json", ".gemini/.env"},
		hostNames: []string{"gemini-cli-mcp-client"}, hostVariable: "GEMINI_CLI",
		instructions: []string{"GEMINI.md"},
		name:         featureGemini, since: [3]int{0, 72, 0}, confine: confineGemini,
		caveats: func(backends.Probe) []string { return []string{cutUnseen} },
	}
}

const (
	featureGemini = "gemini-cli"
	flagPolicy    = "--admin-policy"
)

const (
	geminiKey     = "GEMINI_API_KEY"
	geminiBaseURL = "GOOGLE_GEMINI_BASE_URL"
)

// geminiPolicy outranks the user's allow rules, under which a tool would run
// without asking us, and leaves their deny rules in force. It takes the decision
// for edits.
const geminiPolicy = `[[rule]]
toolName = ["run_shell_command", "web_fetch", "enter_plan_mode", "exit_plan_mode", "invoke_agent"]
decision = "deny"
priority = 999

[[rule]]
toolName = "*"
mcpName = "*"
decision = "deny"
priority = 999

[[rule]]
toolName = ["write_file", "replace"]
decision = %q
priority = 999
`

func confineGemini(l *launch) error {
	// After a failed request it leaves the conversation in the temporary folder.
	temp, err := wire.NewTemp(l.turn.Scratch)
	if err != nil {
		return err
	}
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		l.set(name, string(temp))
	}
	// Otherwise it starts Node twice.
	l.set("GEMINI_CLI_NO_RELAUNCH", "true")
	// It then ignores the folder's settings, even if the user has trusted it.
	l.set("GEMINI_CLI_TRUST_WORKSPACE", "false")
	edits := "deny"
	if l.turn.Write {
		edits = "ask_user"
	}
	file, err := l.write("policy.toml", fmt.Appendf(nil, geminiPolicy, edits))
	l.flags(flagPolicy, file)
	return err
}

// forgetsOnCancel holds for Gemini CLI. session/cancel takes the whole turn out of
// its history, and its next start deletes a conversation that is left empty. After
// SIGTERM the prompt is still there, and the turn can be continued.
func forgetsOnCancel(turn backends.Turn) bool {
	return slices.Contains(turn.Probe.Features, featureGemini)
}

// geminiWithKey is for a resume that was refused as signed out. With a key and
// no chosen way to sign in, Gemini CLI opens a session but will not load one,
// unless it is given a base URL. So it gets the one that it uses anyway. The
// protocol's authenticate would rewrite the user's settings, and may delete their
// login.
func geminiWithKey(cli backends.CLI, turn backends.Turn) (backends.CLI, bool) {
	if turn.Resume == "" || !slices.Contains(turn.Probe.Features, featureGemini) ||
		cli.Env.Get(geminiKey) == "" || cli.Env.Get(geminiBaseURL) != "" {
		return cli, false
	}
	cli.Env = cli.Env.With(geminiBaseURL, "https://generativelanguage.googleapis.com/")
	return cli, true
}

// geminiEnding finds an answer whose stream broke off, which Gemini CLI ends like
// any other. The turn's usage cannot tell, since it includes earlier model calls;
// but from 0.72 a usage_update follows each call that finished. Behind a gateway
// that reports no usage none ever comes, so without a second sign this only warns.
func (c *client) geminiEnding(reply *backends.Reply) error {
	p := c.progress
	switch {
	case c.profile.name != featureGemini || !slices.Contains(p.turn.Probe.Features, featureFlags) || !p.unmetered:
	case p.metered || p.restarted:
		return contract.Errorf(contract.ProcessError,
			"%s lost the model's stream, so the answer is incomplete. Continue the session, or try again.", c.title())
	default:
		reply.Warnings = append(reply.Warnings, c.title()+
			" did not confirm that the model finished, so the answer may be incomplete. If it looks cut off, ask again.")
	}
	return nil
}
