package models

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"coagent8/storage"
)

func modelNeed(id string) Need {
	return Need{Kind: ModelNeed, Workspace: "/repo", Subject: id, Backend: "codex", Price: "30 USD", Reason: "it is dear", Rememberable: true}
}

func approvalsWith(t *testing.T, decision Decision) Approvals {
	t.Helper()
	approvals := NewApprovals(filepath.Join(t.TempDir(), "state", "approvals.json"))
	if err := approvals.Record(decision); err != nil {
		t.Fatal(err)
	}
	return approvals
}

func sortsAs(t *testing.T, approvals Approvals, needs, wantGranted, wantOpen []Need) {
	t.Helper()
	granted, open := approvals.Sort(needs)
	if diff := cmp.Diff([][]Need{wantGranted, wantOpen}, [][]Need{granted, open}); diff != "" {
		t.Fatalf("granted and open (-want +got):\n%s", diff)
	}
}

func TestGrantFitsOnlyAnEqualNeed(t *testing.T) {
	need := modelNeed("a")
	dearer, elsewhere := need, need
	dearer.Price, elsewhere.Workspace = "31 USD", "/other"
	others := []Need{dearer, elsewhere, modelNeed("b")}
	sortsAs(t, approvalsWith(t, Decision{Once: []Need{need}}), slices.Concat(others, others, []Need{need, need}), []Need{need}, others)
}

func TestGrantsAreUsedAllOrNone(t *testing.T) {
	granted := []Need{modelNeed("a")}
	approvals := approvalsWith(t, Decision{Once: granted})
	if approvals.Use([]Need{modelNeed("a"), modelNeed("b")}) == nil {
		t.Fatal("a need without a grant was served")
	}
	sortsAs(t, approvals, granted, granted, nil)

	var served atomic.Int32
	var racers sync.WaitGroup
	for range 16 {
		racers.Go(func() {
			if NewApprovals(approvals.file).Use(granted) == nil {
				served.Add(1)
			}
		})
	}
	racers.Wait()
	if served.Load() != 1 {
		t.Fatalf("one grant served %d calls", served.Load())
	}
	sortsAs(t, approvals, granted, nil, granted)
}

func TestGrantsAndRefusalsExpire(t *testing.T) {
	approvals := approvalsWith(t, Decision{})
	ago := func(minutes int) time.Time { return time.Now().Add(-time.Duration(minutes) * time.Minute) }
	fresh, old, future := modelNeed("fresh"), modelNeed("old"), modelNeed("future")
	record := approvalRecord{
		Grants:   []grant{{ago(9), fresh}, {ago(11), old}, {ago(-60), future}},
		Refusals: []Refusal{{ago(59), []Need{fresh}}, {ago(61), []Need{old}}},
	}
	if err := storage.WriteRecord(approvals.file, record, storage.WriteOptions{}); err != nil {
		t.Fatal(err)
	}
	sortsAs(t, approvals, []Need{fresh, old, future}, []Need{fresh}, []Need{old, future})
	if approvals.Use([]Need{old}) == nil {
		t.Error("an expired grant was used")
	}
	if refusals, err := approvals.Refusals(); err != nil || len(refusals) != 1 || refusals[0].Needs[0] != fresh {
		t.Errorf("got %+v, %v", refusals, err)
	}
}

func TestRefusalsAreFewDistinctAndLatestFirst(t *testing.T) {
	approvals := approvalsWith(t, Decision{})
	for _, id := range strings.Fields("0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 10") {
		if err := approvals.Refuse([]Need{modelNeed(id)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := approvals.Record(Decision{Settled: []Need{modelNeed("20")}}); err != nil {
		t.Fatal(err)
	}
	refusals, err := approvals.Refusals()
	var ids []string
	for _, refusal := range refusals {
		ids = append(ids, refusal.Needs[0].Subject)
	}
	if got := strings.Join(ids, " "); err != nil || got != "10 21 19 18 17 16 15 14 13 12 11 9 8 7 6 5 4 3 2" {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestCommandIsRememberedForItsWorkspaceAlone(t *testing.T) {
	command := Need{Kind: CommandNeed, Workspace: "/repo", Subject: "make test"}
	longer, elsewhere := command, command
	longer.Subject, elsewhere.Workspace = "make test install", "/other"
	open := []Need{longer, elsewhere, modelNeed("make test")}
	sortsAs(t, approvalsWith(t, Decision{Commands: []Need{command}}), append([]Need{command}, open...), nil, open)
}

func TestCommandIsApprovedForItsFolderAlone(t *testing.T) {
	top := Need{Kind: CommandNeed, Workspace: "/repo", Subject: "make test"}
	api, web, nested := top, top, top
	api.Folder, web.Folder, nested.Workspace = "api", "web", "/repo/api"
	all := []Need{top, api, web, nested}
	sortsAs(t, approvalsWith(t, Decision{Commands: []Need{top}}), all, nil, []Need{api, web, nested})
	sortsAs(t, approvalsWith(t, Decision{Commands: []Need{api}}), all, nil, []Need{top, web, nested})
	sortsAs(t, approvalsWith(t, Decision{Once: []Need{api}}), all, []Need{api}, []Need{top, web, nested})
	if got := api.String(); got != `run the command "make test" in the folder "api"` {
		t.Errorf("got %s", got)
	}
}

func TestDamagedApprovalsApproveNothingAndRecover(t *testing.T) {
	needs := []Need{modelNeed("a")}
	approvals := approvalsWith(t, Decision{Once: needs})
	if err := os.Truncate(approvals.file, 30); err != nil {
		t.Fatal(err)
	}
	sortsAs(t, approvals, needs, nil, needs)
	if err := approvals.Record(Decision{Once: needs}); err != nil {
		t.Fatal(err)
	}
	sortsAs(t, approvals, needs, needs, nil)
}

func TestNeedShowsWhatACommandWouldHide(t *testing.T) {
	const command = "rm -r src\r\x1b[2Kmake test"
	if got := (Need{Kind: CommandNeed, Subject: command}).String(); !strings.HasSuffix(got, strconv.Quote(command)) {
		t.Fatalf("got %q", got)
	}
}
