package sessions

import (
	"testing"

	"coagent8/internal/contract"
)

func TestATailFollowsItsOwnRunToTheLastLine(t *testing.T) {
	lease := leased(t, newStore(t))
	first, second := lease.Tail(1), lease.Tail(2)
	defer first.Close()
	defer second.Close()
	want := func(tail *Tail, text string, ended bool) {
		t.Helper()
		got := ""
		for _, one := range tail.Next() {
			got += one.Text
		}
		if got != text || tail.Ended() != ended {
			t.Fatalf("run %d gave %q, ended %t; want %q, %t", tail.Run, got, tail.Ended(), text, ended)
		}
	}
	do := func(log *Log, activity string) {
		log.Emit(contract.Event{Kind: contract.EventActivity, Text: activity})
		log.flush()
	}
	want(first, "", false)
	log := quietLog(t, lease)
	log.Emit(contract.Event{Kind: contract.EventStarted, Text: "a conversation's id"})
	do(log, "early")
	want(first, "early", false)
	want(second, "", false)
	log.Emit(contract.Event{Kind: contract.EventText, Text: "said.\n"})
	do(log, "last")
	must(t, lease.EndRun([]byte("{}")))
	want(first, "said.\nlast", true)

	do(quietLog(t, lease), "next")
	want(first, "", true)
	want(second, "next", false)
}
