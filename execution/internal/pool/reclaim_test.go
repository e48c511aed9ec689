package pool

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/storage"
)

func TestReclaimPassesOverAHomeThatAnotherIsTaking(t *testing.T) {
	p, work := Pool{Dir: t.TempDir()}, t.TempDir()
	for _, owner := range []string{"first", "second"} {
		if err := os.MkdirAll(filepath.Join(work, owner, "left by "+owner), 0o700); err != nil {
			t.Fatal(err)
		}
		p.Park("root", filepath.Join(work, owner), owner, "")
	}
	taken, err := take(p.home("root", spare, 0))
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Release()
	if _, own := p.Reclaim("root", filepath.Join(work, "third"), "third"); own || !storage.Exists(filepath.Join(work, "third", "left by second")) {
		t.Error("the free home was not taken, or was taken for its own")
	}
}
