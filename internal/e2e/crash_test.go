package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

func TestCrashLeavesThePartialAnswerAndASessionThatContinues(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		say(w, reply{Text: "The first half.\nAnd then ", Stall: never()}, reply{Text: "The rest."})
		victim, other := w.MCP(world.MCPOptions{}), w.MCP(world.MCPOptions{})
		handle := startAsync(t, victim, "Remember heliotrope.")
		waiting := other.Start("session", action("result", handle))
		world.Eventually(t, "the text is on disk", func() bool {
			live, _ := os.ReadFile(sessionFile(t, w, handle, "live.jsonl"))
			return strings.Contains(string(live), "The first half.")
		})
		must(t, victim.Process().Kill())

		fails(t, waiting.Wait(), "ABORTED", "interrupted", "The first half.", handle+" (ready)")
		equal(t, "the CLI is alive", world.Alive(modelCalls(t, w, 1)[0].PID), false)
		exits(t, w.Run("session", "list"), 0, "ready (interrupted)")
		succeeds(t, other.Call("consult", followUp(handle, "Go on.")), "The rest.")
		contains(t, modelCalls(t, w, 2)[1].Transcript, "Remember heliotrope.")
		exits(t, w.Run("session", "history", handle), 0, "The first half.", "interrupted", "The rest.")
		equal(t, "interrupted", listSessions(t, w).Sessions[0].Interrupted, false)
	})
}

func TestHangingUpInterruptsAsyncWork(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "so far", Stall: never()}, reply{Text: "The rest."})
	host := w.MCP(world.MCPOptions{})
	handle := startAsync(t, host, "q")
	awaitProgress(t, host.Start("session", action("result", handle)), "writing")
	host.CloseStdin()
	equal(t, "exit code", host.Wait(), 0)
	exits(t, w.Run("session", "result", handle), 3, "Error [ABORTED]", "interrupted", "so far")
	exits(t, w.Run("consult", "--session", handle, "Go on."), 0, "The rest.")
}

// A turn has three stretches: up to the model's first call, its tool call, and
// from its answer to the result.
const stretches = 3

// A stand-in's turn is over before any of its text is saved. So some turns
// stall after their text, and are killed within stalledStretch.
const stalledStretch = 300 * time.Millisecond

// crashRig kills one server after another on the same data folder.
type crashRig struct {
	t    *testing.T
	w    *world.World
	host *world.Client
	// lengths are those of the stretches in the latest whole turn. They make the
	// points cover a turn on a machine of any speed.
	lengths [stretches]time.Duration
	// handle is the session of the latest whole turn, and answers are its answers.
	handle  string
	answers []string
	known   map[string]bool
	turns   int
}

// start begins a turn. The channel reports each call of the model.
func (r *crashRig) start(handle string, stall <-chan struct{}) (call *world.Call, answer string, called <-chan struct{}) {
	r.turns++
	tag := fmt.Sprint("tag-", r.turns)
	answer = answerTo(tag) + "\n" + lines(6000)
	calls := make(chan struct{}, 16)
	r.w.Model.Script(func(asked request) reply {
		if answerTo(asked.Prompt) == answerTo(tag) {
			calls <- struct{}{}
		}
		if len(asked.ToolResults) == 0 {
			return reply{Read: "README.md"}
		}
		return reply{Fragments: slices.Collect(strings.Lines(answer)), Stall: stall}
	})
	return r.host.Start("consult", followUp(handle, tag)), answer, calls
}

func (r *crashRig) await(called <-chan struct{}, call *world.Call) {
	select {
	case <-called:
	case <-time.After(time.Minute):
		r.t.Fatalf("the model was not called:\n%s", call.Wait().Text)
	}
}

// wholeTurn continues a session, or makes one, and measures the turn.
func (r *crashRig) wholeTurn(handle string) {
	began := time.Now()
	call, answer, called := r.start(handle, nil)
	for i := range stretches - 1 {
		r.await(called, call)
		r.lengths[i], began = time.Since(began), time.Now()
	}
	got := succeeds(r.t, call.Wait(), answer, "(ready)")
	r.lengths[stretches-1] = time.Since(began)
	lacks(r.t, got.Text, "Warning:")
	if handle != r.handle {
		r.answers = nil
	}
	calls := r.w.Model.Requests()
	contains(r.t, calls[len(calls)-1].Transcript, r.answers...)
	r.handle, r.answers, r.known[got.Handle()] = got.Handle(), append(r.answers, answer), true
}

// crash kills the server at a share of one stretch, checks what a new server
// finds, and says what that was. The stretch after the last is the stalled one.
func (r *crashRig) crash(handle string, stretch int, share float64) string {
	t := r.t
	var stall <-chan struct{}
	if stretch == stretches {
		stall = never()
	}
	call, answer, called := r.start(handle, stall)
	for range min(stretch, stretches-1) {
		r.await(called, call)
	}
	time.Sleep(time.Duration(share * float64(append(r.lengths[:], stalledStretch)[stretch])))
	must(t, r.host.Process().Kill())
	r.host.Wait()
	r.host = r.w.MCP(world.MCPOptions{})

	all := readResource[listing](t, r.host, "coagent8://sessions")
	equal(t, "warnings", all.Warnings, []string{})
	found := 0
	for _, session := range all.Sessions {
		if session.State == "running" {
			t.Fatalf("the lease of %s is stuck", session.Handle)
		}
		if r.known[session.Handle] {
			found++
		} else {
			handle = session.Handle
		}
	}
	equal(t, "earlier sessions", found, len(r.known))
	events := wholeHistory(t, r.w, r.handle)
	for _, earlier := range r.answers {
		if !slices.Contains(events, "answer: "+earlier) {
			t.Fatalf("the history has lost %.20q", earlier)
		}
	}
	if handle == "" {
		return "not begun"
	}
	r.known[handle] = true
	return r.recoverFrom(handle, answer)
}

func (r *crashRig) recoverFrom(handle, answer string) (state string) {
	t := r.t
	got := r.host.Call("session", action("result", handle))
	body, _, _ := strings.Cut(got.Text, "\n\nCoAgent8: ")
	switch _, partial, _ := strings.Cut(body, "\n\n"); {
	case got.IsError:
		if state = "interrupted"; partial != "" {
			state = "partly answered"
		}
		fails(t, got, "ABORTED", "interrupted")
		if !strings.HasPrefix(answer, partial) {
			t.Fatalf("the partial answer is not what the model said:\n%s", partial)
		}
	case body == answer:
		state = "finished"
	default:
		state = "not begun"
		equal(t, "the result before", body, r.answers[len(r.answers)-1])
	}
	if handle != r.handle && strings.Contains(got.Text, handle+" (finished)") {
		fails(t, r.host.Call("consult", followUp(handle, "q")), "SESSION_INVALID", "first turn ended before")
		return "too early to continue"
	}
	if handle != r.handle && state == "interrupted" {
		// A CLI may name its conversation before it has saved any of it.
		r.w.Model.Script(func(request) reply { return reply{Text: "ok"} })
		if again := r.host.Call("consult", followUp(handle, "q")); again.IsError {
			fails(t, again, "SESSION_INVALID", handle+" (finished)")
			return "too early to continue"
		}
	}
	r.wholeTurn(handle)
	return state
}

func TestCrashAtSeededPoints(t *testing.T) {
	type lane struct {
		seed   uint64
		points int
	}
	lanes := map[string]lane{"codex": {1, 34}, "claude": {2, 33}, "agy": {3, 33}}
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		rig := &crashRig{t: t, w: w, host: w.MCP(world.MCPOptions{}), known: map[string]bool{}}
		rig.wholeTurn("")
		rig.wholeTurn(rig.handle)
		random, seen := rand.New(rand.NewPCG(lanes[cli].seed, 0)), map[string]int{}
		for point := range lanes[cli].points {
			// The share passes 1, so that some points fall after the result was saved.
			handle, stretch, share := rig.handle, point%(stretches+1), 1.3*random.Float64()
			if random.IntN(3) == 0 {
				handle = ""
			}
			t.Logf("point %d: session %q, %.2f of stretch %d", point, handle, share, stretch)
			seen[rig.crash(handle, stretch, share)]++
		}
		t.Log(seen)
		if seen["interrupted"]+seen["partly answered"] == 0 {
			t.Fatalf("no point fell inside a turn: %v", seen)
		}
	})
}
