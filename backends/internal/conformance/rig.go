package conformance

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

const (
	// patience ends a call that hangs. It is far above any healthy turn on a
	// busy machine, and below the minutes for which a CLI retries by itself.
	patience = 90 * time.Second
	grace    = time.Second
)

var (
	errHung    = errors.New("the call was still running when the suite gave up")
	errStopped = errors.New("the suite stopped the call")
)

// A rig is one CLI in one throwaway world.
type rig struct {
	Subject
	*world.World
	traits backends.Traits
	cli    backends.CLI
	probed *backends.Probe
}

func newRig(t *testing.T, subject Subject) *rig {
	t.Helper()
	r := &rig{Subject: subject, traits: subject.Backend.Traits()}
	if subject.Live {
		r.World = world.Live(t, r.traits.Command)
	} else {
		r.World = world.New(t, r.traits.Command)
	}
	cli, err := backends.Find(backends.FindOptions{Traits: r.traits, Env: r.Env})
	if err != nil {
		t.Fatalf("Find: %v", err)
	}
	cli.Env = r.Env
	r.cli = cli
	return r
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeoutCause(t.Context(), patience, errHung)
	t.Cleanup(cancel)
	return ctx
}

// probe asks the CLI once, as the cache would.
func (r *rig) probe(t *testing.T) backends.Probe {
	t.Helper()
	if r.probed == nil {
		probe, err := r.Backend.Probe(bounded(t), r.cli)
		if err != nil {
			t.Fatalf("Probe: %v", err)
		}
		r.probed = &probe
	}
	return *r.probed
}

func (r *rig) script(replies ...modelserver.Reply) {
	r.Model.Script(modelserver.Sequence(replies...))
}

func (r *rig) lastRequest(t *testing.T) modelserver.Request {
	t.Helper()
	requests := r.Model.Requests()
	if len(requests) == 0 {
		t.Fatal("the model was never called")
	}
	return requests[len(requests)-1]
}

func (r *rig) wantNoModelCall(t *testing.T) {
	t.Helper()
	if n := len(r.Model.Requests()); n != 0 {
		t.Errorf("the model was called %d times, want never", n)
	}
}

// An outcome is all that one call of Run gave.
type outcome struct {
	backends.Reply
	err    error
	events []contract.Event
}

func (r *rig) ask(t *testing.T, prompt string) outcome {
	t.Helper()
	return r.run(bounded(t), t, backends.Turn{Prompt: prompt})
}

// run fills in what a caller always gives, and checks what must hold for every
// turn however it ends. turn.Emit may be nil.
func (r *rig) run(ctx context.Context, t *testing.T, turn backends.Turn) outcome {
	t.Helper()
	if turn.Dir == "" {
		turn.Dir = r.Repo
	}
	turn.Probe, turn.Scratch, turn.Grace = r.probe(t), t.TempDir(), cmp.Or(turn.Grace, grace)
	cli := r.cli
	cli.Env = cli.Env.Without(turn.Probe.Withhold...)

	var out outcome
	var returned atomic.Bool
	watch := turn.Emit
	turn.Emit = func(event contract.Event) {
		if returned.Load() {
			t.Errorf("event %+v came after Run had returned", event)
			return
		}
		// No lock, so that the race detector finds concurrent calls.
		out.events = append(out.events, event)
		if watch != nil {
			watch(event)
		}
	}
	var reported *contract.Usage
	turn.Spent = func(_ string, total contract.Usage) { reported = &total }
	out.Reply, out.err = r.Backend.Run(ctx, cli, turn)
	returned.Store(true)

	if out.Usage != nil || reported != nil {
		out.wantUsage(t, *cmp.Or(reported, new(contract.Usage)))
	}
	if errors.Is(out.err, errHung) {
		t.Fatalf("Run: %v; events: %.200v", out.err, out.events)
	}
	if _, typed := errors.AsType[*contract.Error](out.err); out.err != nil && !typed && !errors.Is(out.err, context.Cause(ctx)) {
		t.Errorf("Run returned %T (%v), want a *contract.Error or the context's cause", out.err, out.err)
	}
	for _, request := range r.Model.Requests() {
		if request.PID != 0 && world.Alive(request.PID) {
			t.Errorf("the CLI (pid %d) outlived Run", request.PID)
		}
	}
	return out
}

// stopOnText runs a turn and cancels it once the model has said something.
func (r *rig) stopOnText(t *testing.T, prompt string) outcome {
	t.Helper()
	ctx, stop := context.WithCancelCause(bounded(t))
	defer stop(nil)
	out := r.run(ctx, t, backends.Turn{Prompt: prompt, Emit: func(event contract.Event) {
		if event.Kind == contract.EventText {
			stop(errStopped)
		}
	}})
	if !errors.Is(out.err, errStopped) {
		t.Fatalf("Run returned %v, want the context's cause", out.err)
	}
	return out
}

func (o outcome) texts(kind contract.EventKind) []string {
	var texts []string
	for _, event := range o.events {
		if event.Kind == kind {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

func (o outcome) streamed() string { return strings.Join(o.texts(contract.EventText), "") }

// wantAnswer ignores outer white space, which some CLIs add.
func (o outcome) wantAnswer(t *testing.T, want string) {
	t.Helper()
	if o.err != nil {
		t.Fatalf("Run: %v", o.err)
	}
	if got := strings.TrimSpace(o.Answer); got != want {
		t.Errorf("Answer = %.200q, want %.200q", got, want)
	}
}

func (o outcome) wantPartial(t *testing.T, want string) {
	t.Helper()
	if !strings.Contains(o.Answer, want) {
		t.Errorf("Answer = %.200q, want the text so far, %q", o.Answer, want)
	}
}

// wantError accepts any of the codes.
func (o outcome) wantError(t *testing.T, codes ...contract.Code) contract.Error {
	t.Helper()
	for _, code := range codes {
		if contract.HasCode(o.err, code) {
			return *contract.AsError(o.err)
		}
	}
	t.Fatalf("Run returned answer %.200q and error %v, want %v", o.Answer, o.err, codes)
	return contract.Error{}
}
