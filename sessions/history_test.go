package sessions

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"coagent8/internal/contract"
)

func TestPagesHoldEveryEventOnce(t *testing.T) {
	t.Parallel()
	lease := leased(t, newStore(t))
	for n := range 200 {
		must(t, lease.Note(Activity, fmt.Sprint(n)))
	}
	for limit, wantPages := range map[int]int{1: 200, 7: 29, 100: 2, 1000: 2} {
		all, n := pages(t, lease.Session, limit), 0
		for _, page := range all {
			for _, event := range page.Events {
				if event.Text != fmt.Sprint(n) {
					t.Fatalf("limit %d: event %d is %+v", limit, n, event)
				}
				n++
			}
		}
		if len(all) != wantPages || n != 200 {
			t.Errorf("limit %d: %d events on %d pages", limit, n, len(all))
		}
	}
}

func TestLongTextPagesBackExactly(t *testing.T) {
	t.Parallel()
	lease := leased(t, newStore(t))
	answer := strings.Repeat("zażółć 🙂 €\n", 10_000)
	must(t, lease.Note(Answer, answer))
	if transcript(t, lease.Session) != answer {
		t.Error("the text changed")
	}
	for p, page := range pages(t, lease.Session, MaxPageEvents) {
		size := 0
		for e, event := range page.Events {
			if size += len(event.Text); size > maxPageBytes || !utf8.ValidString(event.Text) || event.Continued != (p+e > 0) {
				t.Fatalf("page %d, event %d: %d bytes so far, continued=%v", p, e, size, event.Continued)
			}
		}
	}
}

func TestMadeUpCursorIsRefused(t *testing.T) {
	t.Parallel()
	lease := leased(t, newStore(t))
	must(t, lease.Note(Request, "q"))
	for _, offset := range []int64{1, 1 << 40} {
		_, err := lease.History(offset, 1)
		wantError(t, err, contract.InputLimit, "cursor")
	}
}

func TestHistoryStopsAt10MiB(t *testing.T) {
	t.Parallel()
	lease := aged(t, newStore(t), 0, 10<<20-10_000)
	log := lease.BeginRun("", "", func() {})
	log.Note(Answer, strings.Repeat("word ", 4000))
	if err := log.Close(); !errors.Is(err, errHistoryFull) {
		t.Errorf("got %v", err)
	}
	if got := len(transcript(t, lease.Session)); got != 2*maxEventBytes {
		t.Errorf("%d bytes of the answer were kept, not the two events that fit", got)
	}
	must(t, lease.EndRun([]byte(`{}`)))
}

func TestMendingATornLineCannotPassTheLimit(t *testing.T) {
	t.Parallel()
	events := filler(1)
	lease := leased(t, newStore(t))
	must(t, lease.appendHistory(events))
	one, err := os.Stat(lease.file(historyFile))
	must(t, err)
	must(t, os.Truncate(lease.file(historyFile), 10<<20-one.Size()))
	if err := lease.appendHistory(events); !errors.Is(err, errHistoryFull) {
		t.Errorf("got %v", err)
	}
}

func TestNoHistoryKeepsOnlyResults(t *testing.T) {
	t.Parallel()
	store := NewStore(Options{Folder: t.TempDir(), NoHistory: true})
	lease := leased(t, store)
	log := lease.BeginRun("", "", func() {})
	log.Note(Request, "private")
	log.Emit(contract.Event{Kind: contract.EventText, Text: "private"})
	must(t, log.Close())
	must(t, lease.Note(Failure, "private"))
	must(t, lease.EndRun([]byte(`"the result"`)))
	if all := stored(t, store); strings.Contains(all, "private") || !strings.Contains(all, "the result") {
		t.Errorf("the store holds %s", all)
	}
}

func TestDeleteHistoryAlsoTakesALeftoverLiveLog(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	lease := leased(t, store)
	log := lease.BeginRun("", "", func() {})
	log.Note(Request, "private")
	log.Emit(contract.Event{Kind: contract.EventText, Text: "private"})
	must(t, log.Close())
	// This is EndRun, killed between saving the record and removing the log.
	lease.Record.Runs++
	must(t, lease.Save())

	must(t, lease.DeleteHistory())
	must(t, lease.DeleteHistory())
	if all := stored(t, store); strings.Contains(all, "private") {
		t.Errorf("the store holds %s", all)
	}
}
