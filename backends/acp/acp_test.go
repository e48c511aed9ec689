package acp

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

type reply = modelserver.Reply

// run probes the named agent of a world, and runs one turn in its repository.
func run(t *testing.T, w *world.World, name string, turn backends.Turn, replies ...reply) (backends.Reply, error) {
	t.Helper()
	cli, err := backends.Find(backends.FindOptions{Traits: agent(name).Traits(), Env: w.Env})
	if err == nil {
		turn.Probe, err = agent(name).Probe(t.Context(), cli)
	}
	if err != nil {
		t.Fatal(err)
	}
	w.Model.Script(modelserver.Sequence(replies...))
	turn.Dir, turn.Prompt, turn.Scratch, turn.Grace, turn.Emit = w.Repo, "Hello?", t.TempDir(), 3*time.Second, func(contract.Event) {}
	return agent(name).Run(t.Context(), cli, turn)
}

func edit(path ...string) reply {
	return reply{Write: &modelserver.File{Path: filepath.Join(path...), Content: "edited\n"}}
}

func TestModeFollowsTheTurn(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"gemini", "acp-agent"} {
		w, conversation := world.New(t, name), ""
		for i, want := range []string{"plan", "plan", "default"} {
			got, err := run(t, w, name, backends.Turn{Resume: conversation, Write: want == "default"}, reply{Text: "Yes."})
			if err != nil || got.Answer != "Yes." || !strings.Contains(w.Model.Requests()[i].Transcript, "Mode: "+want) {
				t.Fatalf("%s, turn %d: got %q, %v, want it in the mode %s", name, i, got.Answer, err, want)
			}
			conversation = got.Conversation
		}
	}
}

func TestStrictestMode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ modes, current, readOnly, write string }{
		{"default autoEdit yolo plan", "yolo", "plan", "default"},
		{"default yolo", "yolo", "default", "default"},
		{"build plan", "plan", "plan", "build"},
		{"read-only agent", "read-only", "read-only", "read-only"},
		{"urn:x#agent urn:x#plan", "urn:x#agent", "urn:x#plan", "urn:x#agent"},
		{"agent plan autopilot", "autopilot", "plan", "agent"},
		{"", "", "", ""},
	} {
		mode := choice{current: c.current, values: strings.Fields(c.modes)}
		if readOnly, write := strictestMode(mode, false), strictestMode(mode, true); readOnly != c.readOnly || write != c.write {
			t.Errorf("%+v: got %q and %q", c, readOnly, write)
		}
	}
}

func TestAnAgentThatStopsAtRefusalsIsAskedAgainButNotForEver(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	_, err := run(t, w, "acp-agent", backends.Turn{}, reply{Text: "Let me try.", Shell: "make deploy"})
	if !contract.HasCode(err, contract.PolicyDenied) || len(w.Model.Requests()) != 1+maxRecoveries {
		t.Errorf("got %v after %d model calls", err, len(w.Model.Requests()))
	}
}

func TestAChangeWithoutAskingIsNamed(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	w.Configure("acp-agent", modelserver.StandIn{IgnoreProfile: true})
	got, err := run(t, w, "acp-agent", backends.Turn{Write: true}, edit(w.Repo, "fine.txt"), edit(w.Home, "planted"), reply{Text: "Done."})
	if warnings := strings.Join(got.Warnings, "\n"); err != nil || !strings.Contains(warnings, "planted") || strings.Contains(warnings, "fine.txt") {
		t.Errorf("got %v with the warnings %q", err, warnings)
	}
}

func TestNarrationIsNoAnswer(t *testing.T) {
	t.Parallel()
	_, err := run(t, world.New(t, "gemini"), "gemini", backends.Turn{}, reply{Text: "Let me look.", Read: "README.md"}, reply{})
	if !contract.HasCode(err, contract.ProtocolError) {
		t.Errorf("got %v, want PROTOCOL_ERROR", err)
	}
}

func TestARetriedMessageReplacesTheFirstTry(t *testing.T) {
	t.Parallel()
	p := newProgress(backends.Turn{Emit: func(contract.Event) {}}, "S")
	for _, params := range []string{
		`{"sessionId":"S","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Hal"}}}`,
		`{"sessionId":"S","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Whole."},"_meta":{"reset":true}}}`,
		`{"sessionId":"other","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"A subagent."}}}`,
	} {
		if err := p.update(wire.Line{Data: []byte(`{"params":` + params + `}`)}, json.RawMessage(params)); err != nil {
			t.Fatal(err)
		}
	}
	if got := p.answer.Last(); got != "Whole." {
		t.Errorf("the answer is %q", got)
	}
}

func TestGeminiResumesWithABareKey(t *testing.T) {
	t.Parallel()
	w := world.New(t, "gemini")
	w.Setenv(geminiKey, "made-up")
	first, _ := run(t, w, "gemini", backends.Turn{}, reply{Text: "One."})
	second, err := run(t, w, "gemini", backends.Turn{Resume: first.Conversation}, reply{Text: "Two."})
	if err != nil || second.Answer != "Two." || second.Conversation != first.Conversation {
		t.Errorf("got %+v, %v", second, err)
	}
}

func TestOnlyAKnownGeminiGetsThePolicyFlag(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, version string
		want          bool
	}{{"gemini", "0.72.0", true}, {"gemini", "1.0.0", true}, {"gemini", "0.20.0", false}, {"acp-agent", "1.0.0", false}} {
		w := world.New(t, c.name)
		w.Configure(c.name, modelserver.StandIn{Version: c.version})
		got, err := run(t, w, c.name, backends.Turn{}, reply{Text: "Yes."})
		if err != nil {
			t.Fatal(err)
		}
		if warned := strings.Contains(strings.Join(got.Warnings, " "), "part of its profile"); warned != (c.name == "gemini" && !c.want) {
			t.Errorf("%+v: the warnings are %q", c, got.Warnings)
		}
		if args := w.Model.Requests()[0].Args; slices.Contains(args, flagPolicy) != c.want {
			t.Errorf("%+v: the arguments are %q", c, args)
		}
	}
}

func TestAProgramThatPrintsABannerAndWaitsIsGivenUp(t *testing.T) {
	t.Parallel()
	w := world.New(t, "gemini")
	w.Configure("gemini", modelserver.StandIn{Banner: "Welcome! Type a question."})
	b := backend{id: "gemini", bannerPatience: 50 * time.Millisecond}
	_, err := b.Probe(t.Context(), backends.CLI{Path: w.Path("gemini"), Env: w.Env})
	if !contract.HasCode(err, contract.CLIUnsupported) || !strings.Contains(err.Error(), "Welcome!") {
		t.Errorf("got %v, want CLI_UNSUPPORTED with the banner", err)
	}
}

func TestWithoutAOneTimeOptionTheRequestIsCancelled(t *testing.T) {
	t.Parallel()
	options := []sdk.PermissionOption{{Kind: sdk.PermissionOptionKindAllowAlways}, {Kind: sdk.PermissionOptionKindRejectAlways}}
	for _, allowed := range []bool{true, false} {
		if outcome := outcomeOf(options, allowed); outcome.Cancelled == nil {
			t.Errorf("allowed = %v: got %+v", allowed, outcome.Selected)
		}
	}
}
