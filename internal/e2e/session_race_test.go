package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"coagent8/fixtures/world"
)

const racers = 8

func startRacers(w *world.World) []*world.Client {
	hosts := make([]*world.Client, racers)
	for i := range hosts {
		hosts[i] = w.MCP(world.MCPOptions{})
	}
	return hosts
}

// answerTo repeats a prompt's tag, so that no answer can pass for another's.
func answerTo(prompt string) string {
	return "Answer to " + regexp.MustCompile(`tag-[\d-]+`).FindString(prompt) + "."
}

func TestRacersOnOneHandleTakeTurns(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	var previous, overlaps atomic.Int64
	w.Model.Script(func(r request) reply {
		if world.Alive(int(previous.Swap(int64(r.PID)))) {
			overlaps.Add(1)
		}
		return reply{Text: answerTo(r.Prompt)}
	})
	handle := newSession(t, w, "tag-0")
	want := []string{"request: tag-0", "answer: Answer to tag-0."}
	refusals := 0
	// Those that find the session busy race again, until each has had its turn.
	for hosts, tag := startRacers(w), 1; len(hosts) > 0; tag += racers {
		var calls []*world.Call
		for i, host := range hosts {
			calls = append(calls, host.Start("consult", followUp(handle, fmt.Sprint("tag-", tag+i))))
		}
		var losers []*world.Client
		for i, call := range calls {
			if got := call.Wait(); got.IsError {
				fails(t, got, "SESSION_BUSY")
				losers = append(losers, hosts[i])
			} else {
				succeeds(t, got, answerTo(fmt.Sprint("tag-", tag+i)), handle+" (ready)")
			}
		}
		if len(losers) == len(hosts) {
			t.Fatalf("all %d found the session busy, and none ran", len(hosts))
		}
		hosts, refusals = losers, refusals+len(losers)
	}
	if refusals == 0 {
		t.Fatal("no two calls met, so nothing was tested")
	}
	equal(t, "turns that overlapped", overlaps.Load(), 0)
	calls := modelCalls(t, w, 1+racers)
	for i, call := range calls[1:] {
		answer := answerTo(call.Prompt)
		want = append(want, "request: "+strings.TrimSuffix(strings.TrimPrefix(answer, "Answer to "), "."), "answer: "+answer)
		for _, earlier := range calls[:i+1] {
			contains(t, call.Transcript, answerTo(earlier.Prompt))
		}
	}
	equal(t, "history", wholeHistory(t, w, handle), want)
}

func TestRacersOnTheirOwnHandlesLoseNothing(t *testing.T) {
	t.Parallel()
	const turns = 3
	w := world.New(t, "codex")
	w.Model.Script(func(r request) reply { return reply{Text: answerTo(r.Prompt)} })
	hosts := startRacers(w)
	handles, histories := make([]string, racers), make([][]string, racers)
	for turn := range turns {
		var calls []*world.Call
		for i, host := range hosts {
			tag := fmt.Sprintf("tag-%d-%d", i, turn)
			calls = append(calls, host.Start("consult", followUp(handles[i], tag)))
			histories[i] = append(histories[i], "request: "+tag, "answer: "+answerTo(tag))
		}
		for i, call := range calls {
			got := succeeds(t, call.Wait(), answerTo(histories[i][2*turn]), "(ready)")
			lacks(t, got.Text, "Warning:")
			handles[i] = got.Handle()
		}
	}
	modelCalls(t, w, racers*turns)
	for i, handle := range handles {
		// A turn that had to queue says so.
		said := slices.DeleteFunc(wholeHistory(t, w, handle), func(event string) bool { return strings.HasPrefix(event, "activity: queued") })
		equal(t, "history", said, histories[i])
		succeeds(t, hosts[(i+1)%racers].Call("session", action("result", handle)), answerTo(histories[i][2*turns-1]))
	}
	equal(t, "sessions", len(listSessions(t, w).Sessions), racers)
}
