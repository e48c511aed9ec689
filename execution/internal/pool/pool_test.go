//go:build !windows

package pool

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"coagent8/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func fill(t *testing.T, folder, content string) {
	t.Helper()
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "file"), []byte(content), 0o600))
}

// lease gives a slot whose home has ten bytes.
func lease(t *testing.T, p Pool, root, hold string) *Slot {
	t.Helper()
	slot, err := p.Lease(root, "check", hold)
	must(t, err)
	fill(t, slot.Home, "0123456789")
	return slot
}

func TestASlotServesOneCallAtATimeAndIsUsedAgain(t *testing.T) {
	p := Pool{t.TempDir()}
	same(t, "cold at first", p.IsCold("/a", "check"), true)
	first, second, other := lease(t, p, "/a", ""), lease(t, p, "/a", ""), lease(t, p, "/b", "")
	same(t, "homes", len(map[string]bool{first.Home: true, second.Home: true, other.Home: true}), 3)
	for _, slot := range []*Slot{first, second, other} {
		slot.Release()
	}
	same(t, "cold", []bool{p.IsCold("/a", "check"), p.IsCold("/a", "read")}, []bool{false, true})
	same(t, "the next home", lease(t, p, "/a", "").Home, first.Home)
}

func TestAKilledCallsSlotIsFreeOnceItsProcessesAreGone(t *testing.T) {
	p, hold := Pool{t.TempDir()}, filepath.Join(t.TempDir(), "hold")
	process, err := storage.TryLock(hold)
	must(t, err)
	killed := lease(t, p, "/a", hold)
	temp, err := killed.Temp("")
	must(t, err)
	must(t, killed.lock.Release())

	p.Trim(t.Context(), 0)
	same(t, "taken or removed while held", []bool{lease(t, p, "/a", "").Home == killed.Home, !storage.Exists(killed.Home), !storage.Exists(temp)}, []bool{false, false, false})
	must(t, process.Release())
	same(t, "the next home", lease(t, p, "/a", "").Home, killed.Home)
	same(t, "the temporary folder stays", storage.Exists(temp), false)
}

func TestTempIsShortStableAndEmpty(t *testing.T) {
	p, elsewhere := Pool{t.TempDir()}, t.TempDir()
	fill(t, elsewhere, "the user's")
	temp := func() (*Slot, string) {
		slot := lease(t, p, "/a", "")
		folder, err := slot.Temp("/" + strings.Repeat("long", 20))
		must(t, err)
		same(t, "short and empty: "+folder, len(folder) < 30 && !storage.Exists(folder+"/file"), true)
		fill(t, folder, "left")
		return slot, folder
	}
	slot, first := temp()
	slot.Release()
	same(t, "it outlasts the call", storage.Exists(first), false)
	slot, second := temp()
	slot.Release()
	same(t, "the second path", second, first)

	must(t, os.Symlink(elsewhere, first))
	defer os.Remove(first)
	slot, third := temp()
	slot.Release()
	same(t, "another's link is used or followed", third == first || !storage.Exists(first+"/file"), false)
}

func TestTrimSparesATempThatHadToLieInThePool(t *testing.T) {
	p := Pool{t.TempDir()}
	slot := lease(t, p, "/a", "")
	defer slot.Release()
	temp, err := slot.Temp(os.DevNull)
	must(t, err)
	p.Trim(t.Context(), 1<<30)
	same(t, "it stays", storage.Exists(temp), true)
}

func TestReclaimPrefersOnesOwnHomeAndThenTheOldest(t *testing.T) {
	p, sessions := Pool{t.TempDir()}, t.TempDir()
	lease(t, p, "/a", "").Release()
	for _, owner := range []string{"one", "two", "three"} {
		home := filepath.Join(sessions, owner)
		fill(t, home, owner)
		p.Park("/a", home, owner, "left by "+owner)
		same(t, "it stays with its session", storage.Exists(home), false)
	}
	fill(t, filepath.Join(sessions, "settled"), "in place")
	for _, c := range []struct{ root, owner, file, content string }{
		{"/b", "one", "", ""},
		{"/a", "settled", "in place", ""},
		{"/a", "two", "two", "left by two"},
		{"/a", "new", "one", ""},
		{"/a", "one", "three", ""},
		{"/a", "three", "", ""},
	} {
		home := filepath.Join(sessions, c.owner)
		content, own := p.Reclaim(c.root, home, c.owner)
		file, _ := os.ReadFile(filepath.Join(home, "file"))
		same(t, c.owner+" gets", []any{string(file), content, own}, []any{c.file, c.content, c.content != ""})
	}
}

func TestTrim(t *testing.T) {
	for name, c := range map[string]struct {
		limit int64
		age   time.Duration
		kept  string
	}{
		"within the limit": {30, 0, "busy older newer"},
		"over it":          {29, 0, "busy newer"},
		"keep none":        {0, 0, "busy"},
		"long unused":      {1 << 30, retention, "busy newer"},
	} {
		p, elsewhere := Pool{t.TempDir()}, t.TempDir()
		fill(t, elsewhere+"/folder", "the user's")
		names, homes := []string{"busy", "older", "newer"}, map[string]string{}
		for _, root := range names {
			slot := lease(t, p, root, "")
			if homes[root] = slot.Home; root == "busy" {
				t.Cleanup(slot.Release)
			} else {
				slot.Release()
			}
		}
		must(t, storage.WriteRecord(homes["older"]+noteSuffix, note{Used: readNote(homes["older"]).Used.Add(-c.age)}, storage.WriteOptions{}))
		for _, link := range []string{p.Dir + "/shelf", p.home("older", "check", 1)} {
			must(t, os.Symlink(elsewhere, link))
		}
		p.Trim(t.Context(), c.limit)
		var kept []string
		for _, root := range names {
			if storage.Exists(homes[root]) {
				kept = append(kept, root)
			}
		}
		count, bytes := p.Size(t.Context())
		same(t, name, []any{strings.Join(kept, " "), count, bytes, storage.Exists(elsewhere + "/folder/file")}, []any{c.kept, len(kept), int64(10 * len(kept)), true})
	}
}

// impatient ends after some looks at it.
type impatient struct {
	context.Context
	looks int
}

func (c *impatient) Err() error {
	if c.looks--; c.looks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAHomeTooLargeToMeasureInTimeIsStillTrimmed(t *testing.T) {
	p := Pool{t.TempDir()}
	slot := lease(t, p, "/a", "")
	fill(t, slot.Home+"/more", "never reached")
	slot.Release()
	p.Trim(&impatient{t.Context(), 2}, 9)
	same(t, "it stays", storage.Exists(slot.Home), false)
}
