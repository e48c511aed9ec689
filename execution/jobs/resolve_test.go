package jobs

import (
	"strings"
	"testing"
	"time"

	"coagent8/execution/result"
	"coagent8/sessions"
)

// shelve stores sessions, the oldest first, and returns their handles by title. One titled "runs..." keeps its lease.
func shelve(t *testing.T, records ...sessions.Record) (*Manager, map[string]string) {
	t.Helper()
	store, handles := sessions.NewStore(sessions.Options{Folder: t.TempDir()}), map[string]string{}
	for i, record := range records {
		record.Handle, record.Created = sessions.NewHandle(), time.Now().Add(time.Duration(i-len(records))*time.Minute)
		if record.Workspace == "" {
			record.Workspace = here
		}
		lease, err := store.Create(record)
		must(t, err)
		t.Cleanup(func() { _ = lease.Release() })
		if handles[record.Title] = record.Handle; !strings.HasPrefix(record.Title, "runs") {
			must(t, lease.Release())
		}
	}
	return NewManager(store), handles
}

func TestLast(t *testing.T) {
	type records = []sessions.Record
	of := func(kind, title string) sessions.Record {
		return sessions.Record{Kind: kind, Title: title, Unapplied: strings.HasPrefix(title, "waits")}
	}
	apply, cancel := Need{Kinds: []string{"delegate"}, Sole: true}, Need{Running: true, Sole: true}
	for name, c := range map[string]struct {
		stored records
		need   Need
		// With several, it is refused, and they are listed.
		want []string
	}{
		"the newest":          {records{of("review", "a"), of("consult", "b")}, Need{}, []string{"b"}},
		"of its kind":         {records{of("delegate", "waits"), of("consult", "b")}, apply, []string{"waits"}},
		"no member":           {records{of("review", "a"), {Title: "b", Parent: "p"}}, Need{}, []string{"a"}},
		"not from elsewhere":  {records{{Title: "a", Workspace: "/there"}}, Need{}, nil},
		"no older patch":      {records{of("delegate", "waits"), of("delegate", "applied")}, apply, []string{"applied"}},
		"two patches":         {records{of("delegate", "waits"), of("delegate", "waits too")}, apply, []string{"waits", "waits too"}},
		"two patches to read": {records{of("delegate", "waits"), of("delegate", "waits too")}, Need{}, []string{"waits too"}},
		"a patch and a run":   {records{of("delegate", "runs"), of("delegate", "waits")}, apply, []string{"runs", "waits"}},
		"the one that runs":   {records{of("consult", "runs"), of("delegate", "waits")}, cancel, []string{"runs"}},
		"two that run":        {records{of("consult", "runs"), of("review", "runs too")}, cancel, []string{"runs", "runs too"}},
	} {
		t.Run(name, func(t *testing.T) {
			m, handles := shelve(t, c.stored...)
			got, err := m.Last(here, c.need)
			if (err == nil) != (len(c.want) == 1) {
				t.Fatalf("got %q, %v; want %v", got, err, c.want)
			} else if err != nil {
				got = err.Error()
			}
			for _, title := range c.want {
				if !strings.Contains(got, handles[title]) {
					t.Errorf("%q lacks the handle of %q", got, title)
				}
			}
		})
	}
}

func TestListSumsTheCostOfRuns(t *testing.T) {
	r := newRig(t, t.TempDir())
	for i, c := range []struct {
		usage *result.Usage
		want  string
	}{{nil, "-"}, {&result.Usage{CostUSD: new(0.25)}, "~0.25"}, {&result.Usage{CostUSD: new(0.5)}, "~0.75"}, {&result.Usage{}, "-"}} {
		r.begin(Spec{Resumed: i > 0}).End(&result.Result{Usage: c.usage})
		list, err := r.other.List(here, Paging{})
		must(t, err)
		if got := list.Sessions[0].Cost(); got != c.want {
			t.Errorf("after run %d: got %s, want %s", i+1, got, c.want)
		}
	}
}

func TestListReadsAPanelOfTheFirstRelease(t *testing.T) {
	m, handles := shelve(t, sessions.Record{Title: "member"})
	lease, err := m.store.Create(sessions.Record{
		Handle: sessions.NewHandle(), Workspace: here, Title: strings.Repeat("語", 33), Members: []sessions.Member{{Name: "codex", Handle: handles["member"]}},
		Runs: 1, Result: []byte(`{"verdict":"BLOCKED","usage":{"list_price_usd":1.5}}`),
	})
	must(t, err)
	must(t, lease.Release())
	list, err := m.List(here, Paging{})
	must(t, err)
	rows := list.Rows()
	if len(rows) != 2 || rows[0].Standing() != "BLOCKED" || rows[0].Cost() != "~1.50" || rows[1].Depth != 1 || rows[1].About() != "codex" {
		t.Errorf("got %+v", rows)
	}
	for line := range strings.SplitSeq(list.Narrow(80), "\n") {
		if len([]rune(line))+strings.Count(line, "語") > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
}
