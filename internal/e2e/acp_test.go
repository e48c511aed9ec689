package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

const geminiEntry = `"backends": {"gemini": {"acp": ["gemini", "--acp"]}}`

func withGemini(w *world.World) *world.World {
	configure(w, "{"+geminiEntry+"}")
	return w
}

func askGemini(w *world.World) world.Output {
	return w.Run("consult", "--backend", "gemini", "Hello?")
}

// geminiRemembers holds for the stand-in and the real CLI alike.
func geminiRemembers(t *testing.T, w *world.World) {
	t.Helper()
	before := world.Digest(t, w.Repo)
	say(w, reply{Text: "Noted, a heron."}, reply{Text: "The grey bird."})
	first := exits(t, w.Run("consult", "--backend", "gemini", "/init and remember this"), 0, "Noted, a heron.", "gemini-2.5-pro", "100 input (40 cached)")
	second := exits(t, w.Run("consult", "--session", world.ToolResult{Text: first}.Handle(), "Which bird?"), 0, "The grey bird.")
	lacks(t, first+second, "Warning:", "MODE_UPDATE")
	lacks(t, second, "heron")
	contains(t, modelCalls(t, w, 2)[1].Transcript, "/init and remember this", "Noted, a heron.")
	equal(t, "the workspace", world.Digest(t, w.Repo), before)
}

func TestACPAgentRemembersAcrossProcesses(t *testing.T) {
	t.Parallel()
	geminiRemembers(t, withGemini(world.New(t, "gemini")))
}

func TestACPAgentNeedsNoRestartAndIsProbedAgainForNewArguments(t *testing.T) {
	t.Parallel()
	w := world.New(t, "gemini")
	host, call := w.MCP(world.MCPOptions{}), args{"backend": "mine", "proposal": "Hello?"}.String()
	fails(t, host.Call("consult", call), "INPUT_LIMIT", "mine")
	configure(w, `{"backends": {"mine": {"acp": ["gemini", "--acp"]}}}`)
	succeeds(t, host.Call("consult", call), "ok")
	succeeds(t, host.Call("consult", call), "ok")
	equal(t, "starts", w.Starts("gemini"), 3)
	configure(w, `{"backends": {"mine": {"acp": ["gemini", "--acp", "--debug"]}}}`)
	succeeds(t, host.Call("consult", call), "ok")
	equal(t, "starts", w.Starts("gemini"), 5)
}

func TestAKnownAgentNeedsNoConfiguration(t *testing.T) {
	t.Parallel()
	w := world.New(t, "gemini")
	exits(t, w.Run("consult", "Hello?"), 3, "No backend is ready")
	equal(t, "starts", w.Starts("gemini"), 0)
	exits(t, w.Run("consult", "--backend", "gemini", "Hello?"), 0, "ok")
	exits(t, w.Run("consult", "--backend", "qwen", "Hello?"), 3, "CLI_NOT_FOUND", "npm install -g @qwen-code/qwen-code")
	report := w.Run("doctor").Stdout
	contains(t, report, "gemini", "0.72.0", "output limit")
	lacks(t, report, "qwen", "opencode", "copilot")

	configure(w, `{"routing": {"allowedBackends": ["qwen", "gemini"]}, "backends": {"gemini": {"defaultModel": "gemini-2.5-flash"}}}`)
	exits(t, w.Run("consult", "Hello?"), 0, "gemini-2.5-flash")
	contains(t, w.Run("doctor").Stdout, "Qwen Code is not installed")
}

func TestACPAgentJoinsAutoOnlyWhenInvited(t *testing.T) {
	forCases(t, map[string]string{
		"not invited": "",
		"allowed":     `, "routing": {"allowedBackends": ["codex", "gemini"]}`,
		"the default": `, "defaultBackend": "gemini"`,
	}, func(t *testing.T, invitation string) {
		w := world.New(t, "gemini")
		configure(w, "{"+geminiEntry+invitation+"}")
		if got := w.Run("consult", "Hello?"); invitation != "" {
			exits(t, got, 0, "CoAgent8: gemini")
		} else {
			exits(t, got, 3, "CLI_NOT_FOUND", "Name the backend gemini")
			equal(t, "starts", w.Starts("gemini"), 0)
		}
	})
}

func TestACPAgentKeepsOnlyItsVendorsKeys(t *testing.T) {
	type keys struct{ id, entry, kept string }
	forCases(t, map[string]keys{
		"by program": {"mine", `"acp": ["gemini", "--acp"]`, "GEMINI_API_KEY"},
		"by id":      {"gemini", `"acp": ["acp-agent", "--acp"]`, "GEMINI_API_KEY"},
		"unknown":    {"mine", `"acp": ["acp-agent", "--acp"]`, ""},
		"passEnv":    {"mine", `"acp": ["acp-agent", "--acp"], "passEnv": ["OPENAI_API_KEY"]`, "OPENAI_API_KEY"},
	}, func(t *testing.T, c keys) {
		w := world.New(t, "gemini", "acp-agent")
		names := []string{"GEMINI_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GITHUB_TOKEN"}
		for _, name := range names {
			w.Setenv(name, "made-up")
		}
		configure(w, `{"backends": {"`+c.id+`": {`+c.entry+`}}}`)
		exits(t, w.Run("consult", "--backend", c.id, "Hello?"), 0)
		env := strings.Join(modelCalls(t, w, 1)[0].Env, "\n")
		contains(t, env, "COAGENT8_NESTED_TURN=1")
		for _, name := range names {
			equal(t, name+" is kept", strings.Contains(env, name+"="), name == c.kept)
		}
	})
}

func TestACPCommandFaultsAreExplained(t *testing.T) {
	t.Parallel()
	w := world.New(t, "gemini")
	configure(w, `{"backends": {"gemini": {"acp": ["no-such-agent", "--acp"]}}}`)
	exits(t, askGemini(w), 3, "CLI_NOT_FOUND", "no-such-agent", "backends.gemini.acp")

	w.Configure("gemini", modelserver.StandIn{Banner: "Usage: gemini [options]"})
	configure(w, `{"backends": {"gemini": {"acp": ["gemini", "--help"]}}}`)
	exits(t, askGemini(w), 3, "CLI_UNSUPPORTED", "Usage: gemini [options]", "backends.gemini.acp")

	// A banner before the protocol does no harm.
	lacks(t, exits(t, askGemini(withGemini(w)), 0, "ok"), "[options]")

	say(w, reply{Text: "Half of it", Fault: modelserver.Crash})
	exits(t, askGemini(w), 3, "PROCESS_ERROR", "exited with status 1", "crashed as it was told to", "Half of it")
}

func TestACPAgentIsCancelledAndContinued(t *testing.T) {
	t.Parallel()
	w := withGemini(world.New(t, "gemini"))
	say(w, reply{Text: "So far", Stall: never()}, reply{Text: "The rest."})
	configure(w, "{"+geminiEntry+`, "defaultBackend": "gemini"}`)
	host := w.MCP(world.MCPOptions{})
	handle := startAsync(t, host, "Take your time.")
	awaitModelCalls(t, w, 1)
	succeeds(t, host.Call("cancel", args{"session_handle": handle}.String()))
	equal(t, "the agent is alive", world.Alive(modelCalls(t, w, 1)[0].PID), false)
	succeeds(t, host.Call("consult", followUp(handle, "Go on.")), "The rest.")
}

func TestDoctorShowsAnACPAgent(t *testing.T) {
	t.Parallel()
	w := withGemini(world.New(t, "gemini"))
	contains(t, w.Run("doctor").Stdout, "gemini", "0.72.0", "observed")
	contains(t, w.Run("models").Stdout, "gemini-2.5-flash")
	modelCalls(t, w, 0)
}
