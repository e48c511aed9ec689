package sessions

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/security"
)

// quietLog flushes only when the test says so, to put a write between any two
// fragments.
func quietLog(t *testing.T, lease *Lease) *Log {
	t.Helper()
	log := lease.BeginRun("", "", func() {})
	must(t, log.Close())
	log.stop = make(chan struct{})
	return log
}

func saidSoFar(t *testing.T, session Session) string {
	t.Helper()
	view, err := session.View()
	must(t, err)
	return view.Open.Text
}

func TestNoSplitOfACredentialReachesTheDisk(t *testing.T) {
	t.Parallel()
	const code = "func key(token string) string { return os.Getenv(\"API_KEY\") + token } // żółć\n"
	secret := strings.Repeat("aB3x", 9)
	random := rand.New(rand.NewPCG(3, 6))
	for _, credential := range []string{
		"sk-ant-api03-" + secret, "ghp_" + secret, "Authorization: Bearer " + secret, "API_KEY=" + secret,
		"postgres://user:" + secret + "@localhost/db", "sk-ant-\x1b[0mapi03-" + secret,
		"-----BEGIN PRIVATE" + " KEY-----\n" + secret + secret + "\n-----END PRIVATE" + " KEY-----",
	} {
		whole := code + credential + "\n" + code
		splits := [][]string{strings.Split(whole, "")}
		for cut := len(code); cut <= len(code)+len(credential); cut++ {
			splits = append(splits, []string{whole[:cut], whole[cut:]})
		}
		for range 10 {
			var fragments []string
			for rest := whole; rest != ""; {
				cut := min(len(rest), 1+random.IntN(30))
				fragments, rest = append(fragments, rest[:cut]), rest[cut:]
			}
			splits = append(splits, fragments)
		}
		store := newStore(t)
		lease := leased(t, store)
		for _, fragments := range splits {
			log := quietLog(t, lease)
			for _, fragment := range fragments {
				log.Emit(contract.Event{Kind: contract.EventText, Text: fragment})
				log.flush()
			}
			log.Emit(contract.Event{Kind: contract.EventActivity, Text: credential})
			log.Note(Activity, credential)
			must(t, log.Close())
			log.flush()
			// The log is append-only, so this also covers a crash at any point.
			said := saidSoFar(t, lease.Session)
			if said != security.Clean(whole) || strings.Count(said, code) != 2 || strings.Contains(said+stored(t, store), secret[:4]) {
				t.Fatalf("%q was saved as %q", fragments, stored(t, store))
			}
		}
	}
}

func TestCredentialAcrossTwoHistoryEventsIsRedacted(t *testing.T) {
	t.Parallel()
	lease := leased(t, newStore(t))
	key := "ghp_" + strings.Repeat("aB3x", 9)
	for inFirst := range len(key) {
		must(t, lease.Note(Answer, strings.Repeat(" ", maxEventBytes-inFirst)+key+" "))
	}
	if all := transcript(t, lease.Session); strings.Count(all, "[REDACTED]") != len(key) || strings.Contains(all, "aB3x") {
		t.Errorf("the history holds %q", strings.Fields(all))
	}
}

func TestInterruptedRunKeepsItsTextAndConversation(t *testing.T) {
	t.Parallel()
	lease := leased(t, newStore(t))
	log := lease.BeginRun("", "", func() {})
	log.Emit(contract.Event{Kind: contract.EventStarted, Text: "thread-1"})
	log.Emit(contract.Event{Kind: contract.EventText, Text: "half an ans"})
	must(t, log.Close())
	_, _, err := lease.Acquire(t.Context())
	wantError(t, err, contract.SessionBusy, lease.Handle)

	next, open, err := idle(t, lease).Acquire(t.Context())
	must(t, err)
	if open == nil || open.Text != "half an ans" || next.Record.Conversation != "thread-1" {
		t.Errorf("got %+v and %+v", open, next.Record)
	}
	must(t, next.EndRun([]byte(`{}`)))
	view, err := idle(t, next).View()
	must(t, err)
	if view.Open != nil || view.Running || view.Runs != 1 || view.Continuable() != nil {
		t.Errorf("after the run's end: %+v", view)
	}
}

func TestAwaitFollowsProgressIntoTheNextRun(t *testing.T) {
	t.Parallel()
	lease := leased(t, newStore(t))
	run := func(activity string) {
		log := lease.BeginRun("", "", func() {})
		log.Emit(contract.Event{Kind: contract.EventActivity, Text: activity})
		must(t, log.Close())
	}
	run(strings.Repeat("long ", 100))
	ctx, stop := context.WithTimeout(t.Context(), leftoverPatience)
	defer stop()
	var last string
	lease.Await(ctx, func(activity string) {
		if last = activity; activity == "short" {
			stop()
		} else {
			run("short")
		}
	})
	if last != "short" {
		t.Error("the second run's progress never came")
	}
}
