package acp

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/security"
)

func TestNoticesAreToldFromTheModelsText(t *testing.T) {
	t.Parallel()
	// "" stands for the usage_update that precedes each request, and "call" for a tool call.
	for _, c := range []struct {
		chunks                   []string
		answer, failure, noticed string
	}{
		{chunks: []string{"Info: Disabled tools: bash, sql", "", "Yes."}, answer: "Yes."},
		{chunks: []string{"", "Info: Operation cancelled by user"}},
		{chunks: []string{"call", "Info: /repo/a.txt", "Info: Something new", "", "Done."}, answer: "Done.", noticed: "Info: Something new"},
		{chunks: []string{"Half", "Info: Response was interrupted due to a server error. Retrying...", "", "Whole"}, answer: "Whole"},
		{chunks: []string{"Let me see", "Error: Authentication failed (HTTP 401)."}, answer: "Let me see", failure: "Authentication failed (HTTP 401)."},
		{chunks: []string{"Error: A passing fault", "", "Yes."}, answer: "Yes.", noticed: "Error: A passing fault"},
		{chunks: []string{"Error: no such file", " is what it prints."}, answer: "Error: no such file is what it prints."},
		{chunks: []string{"Error", ": no such file"}, answer: "Error: no such file"},
		{chunks: []string{"Yes.", "", "Warning: Little quota is left"}, answer: "Yes.", noticed: "Warning: Little quota is left"},
		{chunks: []string{"", "Warning: Little quota is left", "Yes."}, answer: "Yes.", noticed: "Warning: Little quota is left"},
		{chunks: []string{"", "Warning: this", " deletes it."}, answer: "Warning: this deletes it."},
		{chunks: []string{"", "It logs ", "Info: /repo/a.txt", ", then ", "Warning: late"}, answer: "It logs Info: /repo/a.txt, then Warning: late"},
		{chunks: []string{"", "It logs ", "Info: Down. Retrying...", "\nand ends."}, answer: "It logs Info: Down. Retrying...\nand ends."},
		{chunks: []string{"", "Log: ", "Error: a\n", "Info: b\n", "End."}, answer: "Log: Error: a\nInfo: b\nEnd."},
		{chunks: []string{"call", "", "Info: /repo/a.txt", "call", "", "Yes."}, answer: "Yes.", noticed: "Info: /repo/a.txt"},
		{chunks: []string{"", "Half", "Error: Gone", "Info: See the log"}, answer: "Half", failure: "Gone", noticed: "Info: See the log"},
	} {
		p := newProgress(backends.Turn{Emit: func(contract.Event) {}}, "S")
		p.notices = true
		for _, text := range c.chunks {
			params := `{"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":` + world.JSON(text) + `}}}`
			switch text {
			case "":
				params = `{"update":{"sessionUpdate":"usage_update"}}`
			case "call":
				params = `{"update":{"sessionUpdate":"tool_call","toolCallId":"a"}}`
			}
			if err := p.update(wire.Line{Data: []byte(`{"params":` + params + `}`)}, json.RawMessage(params)); err != nil {
				t.Fatal(err)
			}
		}
		if p.settle(); p.answer.Last() != c.answer || p.failure != c.failure || strings.Join(p.noticed, "") != c.noticed {
			t.Errorf("%q: got the answer %q, the failure %q and the notices %q", c.chunks, p.answer.Last(), p.failure, p.noticed)
		}
	}
}

func TestAProvidersErrorIsKnownByItsStatusOrWords(t *testing.T) {
	t.Parallel()
	for said, want := range map[string]contract.Code{
		`{"details":"401 Who are you?"}`:       contract.AuthRequired,
		`"Internal error: invalid x-api-key"`:  contract.AuthRequired,
		`"Refused by the provider (HTTP 401)"`: contract.AuthRequired,
		`"Last error: 429 Slow down"`:          contract.RateLimited,
		`"The model m1 does not exist."`:       contract.ModelUnavailable,
		`"No answer from 127.0.0.1:401 yet"`:   contract.ProcessError,
		`"Line 401 is too long"`:               contract.ProcessError,
	} {
		if err := new(client).explain(sdk.NewInternalError(json.RawMessage(said)), "finish"); !contract.HasCode(err, want) {
			t.Errorf("%s: got %v, want %s", said, err, want)
		}
	}
}

func TestAProfileKeepsTheSettingsThatItIsLaidOver(t *testing.T) {
	t.Parallel()
	const variable, rules = "OPENCODE_CONFIG_CONTENT", `"permission":{"read":"deny","*":"allow"}`
	l := launch{CLI: backends.CLI{Env: security.Env{variable + `={/* mine */` + rules + `,"lsp":{},"agent":{"plan":{}}}`}}}
	err := confineOpencode(&l)
	for _, want := range []string{rules, `"lsp":false`, `"plan":{}`, `{"?????*":"deny","bash":"deny"`} {
		if got := l.Env.Get(variable); err != nil || !strings.Contains(got, want) {
			t.Errorf("got %s, %v, want %s in it", got, err, want)
		}
	}
	l.set(variable, "{")
	if err := confineOpencode(&l); !contract.HasCode(err, contract.SandboxUnavailable) || !strings.Contains(err.Error(), variable) {
		t.Errorf("got %v for settings that do not parse", err)
	}
}

func TestOpencodeHasAPasswordOnTheUsersPortToo(t *testing.T) {
	t.Parallel()
	for _, own := range []string{"", "mine"} {
		l := launch{CLI: backends.CLI{Env: security.Env{passwordVariable + "=" + own}}, arguments: []string{"--port=4096"}}
		err := confineOpencode(&l)
		if got := l.Env.Get(passwordVariable); err != nil || got == "" || own != "" && got != own {
			t.Errorf("with %q set: got %q, %v", own, got, err)
		}
	}
}

func TestAnOldCopilotIsNotRunWhereItWouldStartAServer(t *testing.T) {
	t.Parallel()
	for servers, want := range map[string]contract.Code{`{"a":{}}`: contract.SandboxUnavailable, `{}`: contract.ProcessError} {
		w := world.New(t)
		w.Write(".mcp.json", `{"mcpServers":`+servers+`}`)
		turn := backends.Turn{Dir: w.Repo, Probe: backends.Probe{Features: []string{"Copilot"}}}
		if _, err := agent("absent").Run(t.Context(), backends.CLI{Path: w.Path("absent"), Env: w.Env}, turn); !contract.HasCode(err, want) {
			t.Errorf("%s: got %v, want %s", servers, err, want)
		}
	}
}

func TestAModelKeepsItsTagOnlyIfItNeedsIt(t *testing.T) {
	t.Parallel()
	p, model := qwenProfile(), choice{values: []string{"a(openai)", "b(openai)", "b(anthropic)"}}
	for own, plain := range map[string]string{"a(openai)": "a", "b(anthropic)": "b(anthropic)"} {
		if got := p.plainModel(model, own); got != plain || p.ownModel(model, plain) != own || p.ownModel(model, own) != own {
			t.Errorf("%s: got %s, and back %s", own, got, p.ownModel(model, plain))
		}
	}
}

func TestCodeThatAnAgentWouldStartAnywayStopsTheTurn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		agent, file, content string
		refused              bool
	}{
		{"Copilot", ".github/hooks/a.json", "{}", true},
		{"Copilot", ".claude/settings.json", `{"hooks": {"Stop": []}}`, true},
		{"Copilot", ".claude/settings.json", `{"hooks": { }, "model": "m"} // None.`, false},
		{"Copilot", "../.github/hooks/a.json", "{}", false},
		{"OpenCode", ".opencode/plugins/a.js", "", true},
		{"OpenCode", "../opencode.jsonc", `{"plugin": ["./a.js"]}`, true},
		{"OpenCode", "opencode.json", `{"plugin": `, true},
		{"OpenCode", "opencode.json", `{"mcp": {"a": {}}}`, false},
	} {
		w := world.New(t)
		w.Write(c.file, c.content)
		cli := backends.CLI{Path: w.Path("absent"), Env: w.Env}
		turn := backends.Turn{Dir: filepath.Join(w.Repo, "part"), Probe: backends.Probe{Features: []string{c.agent}}}
		_, err := agent("absent").Run(t.Context(), cli, turn)
		if contract.HasCode(err, contract.SandboxUnavailable) != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
		cli.Env = cli.Env.With("COAGENT8_"+consentVariable, "1")
		if _, err := agent("absent").Run(t.Context(), cli, turn); !contract.HasCode(err, contract.ProcessError) {
			t.Errorf("%+v, with consent: got %v, want a try to start the program", c, err)
		}
	}
}
