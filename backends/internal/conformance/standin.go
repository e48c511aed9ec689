package conformance

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// standInChecks are the faults that no real CLI plays on request.
func standInChecks(traits backends.Traits) []check {
	checks := []check{
		{"character split across writes", answersDespite(modelserver.SplitCharacter)},
		{"answers and never exits", answersDespite(modelserver.NeverExit)},
		{"garbage and unknown events", answersDespite(modelserver.Garbage)},
		{"huge event", answersDespite(modelserver.HugeEvent)},
		{"exits 0 with nothing", silentExitIsAnError},
		{"crashes midway", crashKeepsTheTextSoFar},
		{"answer cut at the output limit", cutAnswerIsAnError},
		{"ignores interrupt and SIGTERM", unresponsiveCLIIsKilled},
		{"grandchild holds the pipe", grandchildDoesNotDelayTheAnswer},
		{"grandchild holds the pipe of a dead CLI", grandchildDoesNotHideACrash},
		{"grandchild at cancellation", grandchildEndsOnCancel},
		{"broken probe", brokenProbeIsAnError},
	}
	if traits.Enforced {
		checks = append(checks, check{"unconfirmed profile", unconfirmedProfileIsRefused})
	}
	return checks
}

func answersDespite(fault modelserver.Fault) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		const answer = "Zażółć 日本語 🙂"
		r.script(modelserver.Reply{Text: answer, Fault: fault})
		out := r.ask(t, "Hello?")
		out.wantAnswer(t, answer)
		if got := strings.TrimSpace(out.streamed()); got != answer {
			t.Errorf("streamed %.200q, want %q", got, answer)
		}
	}
}

func silentExitIsAnError(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Fault: modelserver.ExitSilently})
	r.ask(t, "Hello?").wantError(t, contract.ProcessError, contract.ProtocolError)
}

func crashKeepsTheTextSoFar(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: "Half of it", Fault: modelserver.Crash})
	out := r.ask(t, "Hello?")
	out.wantError(t, contract.ProcessError)
	out.wantPartial(t, "Half of it")
	if out.Conversation == "" {
		t.Error("the conversation was lost with the process")
	}
}

func cutAnswerIsAnError(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: "Half of it", Fault: modelserver.Truncated})
	out := r.ask(t, "Hello?")
	out.wantError(t, contract.BufferLimit, contract.ProtocolError, contract.ProcessError)
	out.wantPartial(t, "Half of it")
}

func unresponsiveCLIIsKilled(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: "So far", Fault: modelserver.Unresponsive})
	r.stopOnText(t, "Hello?").wantPartial(t, "So far")
}

func grandchildDoesNotDelayTheAnswer(t *testing.T, r *rig) {
	withGrandchild(t, r, modelserver.Reply{Text: "Done."}, func() {
		r.ask(t, "Hello?").wantAnswer(t, "Done.")
	})
}

func grandchildDoesNotHideACrash(t *testing.T, r *rig) {
	withGrandchild(t, r, modelserver.Reply{Text: "Half of it", Fault: modelserver.Crash}, func() {
		r.ask(t, "Hello?").wantError(t, contract.ProcessError)
	})
}

func grandchildEndsOnCancel(t *testing.T, r *rig) {
	withGrandchild(t, r, modelserver.Reply{Text: "So far", Stall: make(chan struct{})}, func() {
		r.stopOnText(t, "Hello?")
	})
}

// withGrandchild runs a turn whose CLI starts a detached process, which must be
// gone afterwards.
func withGrandchild(t *testing.T, r *rig, reply modelserver.Reply, turn func()) {
	t.Helper()
	reply.Grandchild = filepath.Join(t.TempDir(), "pid")
	r.script(reply)
	turn()
	pid := world.PID(t, reply.Grandchild)
	// macOS cannot always trace a process that has left its session and parent.
	if runtime.GOOS != "darwin" && world.Alive(pid) {
		t.Errorf("the grandchild (pid %d) outlived Run", pid)
	}
}

func brokenProbeIsAnError(t *testing.T, r *rig) {
	r.Configure(r.traits.Command, modelserver.StandIn{BrokenProbe: true})
	probe, err := r.Backend.Probe(bounded(t), r.cli)
	if err == nil {
		t.Fatalf("Probe = %+v, want an error", probe)
	}
	outcome{err: err}.wantError(t, contract.ProcessError, contract.ProtocolError, contract.CLIUnsupported)
}

func unconfirmedProfileIsRefused(t *testing.T, r *rig) {
	first := r.ask(t, "Hello?")
	first.wantAnswer(t, "ok")
	r.Configure(r.traits.Command, modelserver.StandIn{IgnoreProfile: true})
	for _, turn := range []backends.Turn{{}, {Resume: first.Conversation}, {Write: true}, {Write: true, Resume: first.Conversation}} {
		starts := r.Starts(r.traits.Command)
		turn.Prompt = "Hello again?"
		out := r.run(bounded(t), t, turn)
		out.wantError(t, contract.SandboxUnavailable)
		if out.Answer != "" || len(out.texts(contract.EventStarted)) != 0 {
			t.Errorf("the turn went ahead: answer %q, events %+v", out.Answer, out.events)
		}
		if n := r.Starts(r.traits.Command) - starts; n != 1 {
			t.Errorf("the CLI was started %d times, want once", n)
		}
	}
}
