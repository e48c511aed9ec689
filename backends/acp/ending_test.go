package acp

import (
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// brokenStreams holds for the stand-in and the real CLI alike.
func brokenStreams(t *testing.T, newWorld func(*testing.T) *world.World) {
	t.Helper()
	broken, look := reply{Text: "Half of it", Fault: modelserver.BrokenStream}, reply{Read: "README.md"}
	for name, c := range map[string]struct {
		replies       []reply
		fails, warned bool
	}{
		"at once":       {replies: []reply{broken}, fails: true},
		"after a tool":  {replies: []reply{look, broken}, fails: true},
		"without usage": {replies: []reply{{Text: "Half of it", Fault: modelserver.NoUsage}}, warned: true},
		"whole":         {replies: []reply{look, {Text: "Half of it"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := run(t, newWorld(t), "gemini", backends.Turn{}, c.replies...)
			failed := err != nil && strings.Contains(err.Error(), "incomplete") && contract.HasCode(err, contract.ProcessError)
			warned := strings.Contains(strings.Join(got.Warnings, " "), "may be incomplete")
			if failed != c.fails || err != nil && !failed || warned != c.warned || !strings.Contains(got.Answer, "Half of it") {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestABrokenStreamIsNoWholeAnswer(t *testing.T) {
	t.Parallel()
	brokenStreams(t, func(t *testing.T) *world.World { return world.New(t, "gemini") })
}

func TestOnlyAToDoListMayFollowTheAnswer(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	for title, want := range map[string]bool{"todowrite": true, "Set 3 todo(s)": true, "search_issues": false, "Find every TODO": false} {
		_, err := run(t, w, "acp-agent", backends.Turn{}, reply{Text: "Some text.", MCP: &modelserver.MCPCall{Tool: title}}, reply{})
		if want && err != nil || !want && !contract.HasCode(err, contract.ProtocolError) {
			t.Errorf("%s: got %v", title, err)
		}
	}
}

func TestTextBeforeAnOversizedCallIsNoAnswer(t *testing.T) {
	t.Parallel()
	p := newProgress(backends.Turn{Emit: func(contract.Event) {}}, "S")
	for _, c := range []struct {
		head string
		want bool
	}{{`"toolCallId":"a","kind":"read",`, false}, {`"toolCallId":"b","kind":"think",`, true}, {"", false}, {"", false}} {
		p.answered = true
		line := wire.Line{Cut: true, Data: []byte(`{"params":{"update":{"sessionUpdate":"tool_call",` + c.head + `"rawInput":"and so o`)}
		if err := p.update(line, nil); err != nil || p.answered != c.want {
			t.Errorf("%+v: answered = %v, %v", c, p.answered, err)
		}
	}
}

func TestAnOversizedPermissionRequestCountsAsRefused(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	got, err := run(t, w, "acp-agent", backends.Turn{},
		reply{Text: "Let me look.", Read: "README.md"}, reply{Fault: modelserver.HugeEvent}, reply{Text: "Without it."})
	if err != nil || got.Answer != "Without it." || w.Model.Requests()[2].Prompt != recoveryPrompt {
		t.Errorf("got %q, %v", got.Answer, err)
	}
}
