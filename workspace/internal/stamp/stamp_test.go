package stamp

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

func TestAnEditShowsThoughItKeepsSizeAndTime(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a")
	write := func(content string) Stamp {
		err := errors.Join(os.WriteFile(file, []byte(content), 0o600), os.Chtimes(file, time.Unix(1e9, 0), time.Unix(1e9, 0)))
		found, unread := Of(file)
		if err != nil || unread != nil {
			t.Fatal(err, unread)
		}
		return found
	}
	before := write("good")
	// The file system's clock moves in steps.
	world.Eventually(t, "the stamp differs", func() bool { return write("evil") != before })
	if gone, err := Of(file + "-gone"); gone.Exists() || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v, %v", gone, err)
	}
}

func TestLedgerVouchesOnlyForWhatWasLastSeen(t *testing.T) {
	file := filepath.Join(t.TempDir(), "ledger")
	one, coarse := Stamp{Changed: 1, Inode: 1}, Stamp{Changed: time.Now().Add(time.Hour).Truncate(time.Second).UnixNano()}
	ledger := Load(file)
	reload := func() {
		if err := ledger.Save(); err != nil {
			t.Fatal(err)
		}
		ledger = Load(file)
	}
	ledger.Add("a", one)
	ledger.Add("dropped", one)
	ledger.Add("coarse", coarse)
	reload()
	if !ledger.Vouches("a", one) || ledger.Vouches("b", one) || ledger.Vouches("a", Stamp{Changed: 2, Inode: 1}) || ledger.Vouches("coarse", coarse) {
		t.Error("the ledger vouches for other than it was told")
	}
	if reload(); !ledger.Vouches("a", one) || ledger.Vouches("dropped", one) {
		t.Error("the ledger keeps other than it vouched for")
	}
	if err := os.Truncate(file, entrySize-1); err != nil || Load(file).Vouches("a", one) {
		t.Errorf("a torn ledger vouches (%v)", err)
	}
}
