package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestPromptFromArgumentsAndStdin(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.RunWith("piped", "consult"), 0)
	exits(t, w.RunWith("piped", "consult", "typed", "-"), 0)
	exits(t, w.RunWith("piped", "consult", "--", "--typed"), 0)
	calls := modelCalls(t, w, 3)
	contains(t, calls[0].Prompt, "piped")
	contains(t, calls[1].Prompt, "typed\n\npiped")
	contains(t, calls[2].Prompt, "--typed")
	lacks(t, calls[2].Prompt, "piped")
	exits(t, w.RunWith(strings.Repeat("x", 5<<20), "consult"), 3, "Error [INPUT_LIMIT]", "4 MiB")
	exits(t, w.RunWith(strings.Repeat("x", 2<<20), "consult"), 3, "Error [INPUT_LIMIT]", "1048576")
	modelCalls(t, w, 3)
}

func TestJSONOutput(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	answer := strings.Repeat("long <answer> ", 5000) + "end"
	say(w, reply{Text: answer})
	got := decodeReport(t, exits(t, w.Run("consult", "--json", "q"), 0, `"error": null`, `"output_tokens": 10`))
	equal(t, "answer", got.Answer, answer)
	equal(t, "model", got.Model, modelCalls(t, w, 1)[0].Model)

	got = decodeReport(t, exits(t, w.Run("consult", "--json", "--backend", "codex", "q"), 3, `"answer": null`, `"usage": null`))
	equal(t, "code", got.Error.Code, "CLI_NOT_FOUND")
	got = decodeReport(t, exits(t, w.Run("consult", "--nope", "--json"), 2))
	equal(t, "code", got.Error.Code, "INPUT_LIMIT")
}

func TestBadUsageExitsTwo(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	for line, want := range map[string]string{
		"consul":                         "consult",
		"consult":                        "empty",
		"consult --timeout soon q":       "soon",
		"consult --timeout 1ms q":        "100ms",
		"consult --backend codx q":       "Did you mean codex?",
		"consult --task-type debg q":     "Did you mean debug?",
		"consult --context-file ../no q": "../no",
	} {
		got := w.Run(strings.Fields(line)...)
		exits(t, got, 2)
		contains(t, got.Stderr, want)
	}
	modelCalls(t, w, 0)
}

func TestNoCLISaysHowToInstallOne(t *testing.T) {
	t.Parallel()
	exits(t, world.New(t).Run("consult", "q"), 3, "Error [CLI_NOT_FOUND]", "@openai/codex", "Claude Code")
}

func TestSigningInNeedsNoRestart(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		w.Configure(cli, modelserver.StandIn{SignedOut: true})
		exits(t, w.Run("consult", "q"), 3, "Error [AUTH_REQUIRED]", "not signed in")
		modelCalls(t, w, 0)
		w.Configure(cli, modelserver.StandIn{Subscription: true})
		exits(t, w.Run("consult", "q"), 0)
	})
}

func TestWorkspaceChoice(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		w.Write("sub dir/a.go", "package a")
		era.Dir = w.Home
		host := w.MCP(era)
		fails(t, host.Call("consult", `{"proposal":"q"}`), "WORKSPACE_INVALID", "workspace_path")
		fails(t, host.Call("consult", args{"proposal": "q", "workspace_path": filepath.Join(w.Repo, "gone")}.String()), "WORKSPACE_INVALID", "gone")
		succeeds(t, host.Call("consult", args{"proposal": "q", "workspace_path": w.Repo}.String()))

		era.Roots = []string{filepath.Join(w.Repo, "sub dir")}
		succeeds(t, w.MCP(era).Call("consult", `{"proposal":"q","context_files":"a.go"}`))
		last := modelCalls(t, w, 2)[1]
		equal(t, "directory", last.Dir, w.Repo)
		contains(t, last.Prompt, "sub dir/a.go")
	})
}
