package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestEveryProtocolVersion(t *testing.T) {
	forEach(t, []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}, func(t *testing.T, version string) {
		w := world.New(t, "codex")
		host := w.MCP(world.MCPOptions{Protocol: version, Roots: []string{w.Repo}, Dir: w.Home})
		contains(t, string(host.Request("tools/list", "").Result), `"consult"`)
		equal(t, "CLI starts at start-up", w.Starts("codex"), 0)
		succeeds(t, host.Call("consult", `{"proposal":"q"}`))
	})
}

func TestDefinitionsStayWithinTheirBudget(t *testing.T) {
	t.Parallel()
	host := world.New(t).MCP(world.MCPOptions{Modern: true})
	instructions := decode[struct{ Instructions string }](t, string(host.Opening)).Instructions
	first, _, _ := strings.Cut(instructions, "\n")
	if instructions == "" || len(instructions) > 512 || len(first) > 250 {
		t.Errorf("instructions have %d characters, %d in the first line", len(instructions), len(first))
	}
	listed := decode[struct {
		Tools []struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			InputSchema json.RawMessage `json:"inputSchema"`
		}
	}](t, string(host.Request("tools/list", "").Result))
	size := len(world.JSON(listed.Tools))
	t.Logf("tool definitions: %d bytes", size)
	if size > 5800 {
		t.Errorf("tool definitions have %d bytes", size)
	}
}

func TestBadLinesGetAnErrorAndTheServerGoesOn(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		host := world.New(t, "codex").MCP(era)
		for line, code := range map[string]int{
			"garbage":                    -32700,
			`{"jsonrpc":"2.0","method":`: -32700,
			strings.Repeat("[", 100_000): -32700,
			`{"hello":1}`:                -32600,
			`[]`:                         -32600,
			`7`:                          -32600,
			strings.Repeat("x", 20<<20):  -32600,
		} {
			host.SendLine(line)
			equal(t, "error code", host.Stray().Error.Code, code)
		}
		// The reply must carry the request's id, or this would wait for ever.
		huge := host.Request("tools/call", `{"name":"consult","arguments":{"proposal":"`+strings.Repeat("x", 20<<20)+`"}}`)
		contains(t, huge.Error.Message, "16 MiB")
		contains(t, host.Request("tools/call", `{"name":"nope"}`).Error.Message, "nope")
		succeeds(t, host.Call("consult", `{"proposal":"q"}`))
	})
}

func TestBareCommandServesPipedRequests(t *testing.T) {
	t.Parallel()
	out := exits(t, world.New(t).RunWith("\ufeff"+
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"x","version":"1"}}} `+"\r\n\n"+
		`[{"jsonrpc":"2.0","method":"notifications/initialized"},{"jsonrpc":"2.0","id":2,"method":"tools/list"},{"jsonrpc":"2.0","id":3,"method":"ping"},1]`), 0)
	lines := strings.Split(strings.TrimSpace(out), "\n")
	equal(t, "lines", len(lines), 2)
	equal(t, "replies in the batch", len(decode[[]json.RawMessage](t, lines[1])), 3)
	contains(t, lines[1], `"consult"`)
}

func TestWrongArgumentsAreAllNamed(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	host := w.MCP(world.MCPOptions{})
	fails(t, host.Call("consult", `{"task_type":"debgu","timeout_ms":5,"context_file":["a"],"model":7}`), "INPUT_LIMIT",
		"proposal", "debug", "timeout_ms", "context_files", "model")
	fails(t, host.Call("consult", `["q"]`), "INPUT_LIMIT", "object")
	modelCalls(t, w, 0)
	succeeds(t, host.Call("consult",
		`{"proposal":"q","backend":" Codex ","task_type":" DEBUG","timeout_ms":"6e4","specific_questions":"why?","context_files":"[\"README.md\"]","model":null,"workspace_path":""}`))
	contains(t, modelCalls(t, w, 1)[0].Prompt, "1. why?", `"README.md"`, "debugging")
}

func TestProgressKeepsComing(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	release := make(chan struct{})
	say(w, reply{Text: "slow", Stall: release})
	call := w.MCP(world.MCPOptions{Modern: true}).Start("consult", `{"proposal":"q"}`)
	world.Eventually(t, "a silent turn's progress is repeated", func() bool {
		return strings.Count(strings.Join(call.Progress(), "\n"), "codex: writing") >= 2
	})
	close(release)
	succeeds(t, call.Wait())
}
