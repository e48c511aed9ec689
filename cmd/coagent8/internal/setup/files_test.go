package setup

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/security"
	"coagent8/storage"
)

func testRun(t *testing.T) (r *run, file string) {
	t.Helper()
	home := t.TempDir()
	r, err := Installer{Env: security.Env{"HOME=" + home, "USERPROFILE=" + home}, Executable: filepath.Join(home, "coagent8")}.open(Request{})
	if err != nil {
		t.Fatal(err)
	}
	return r, filepath.Join(home, "host.json")
}

// hostWrites plays a host that adds an H to the file, so many times, between our read and our write.
func hostWrites(t *testing.T, file string, times int) revision {
	return func(before content, _ *record) (content, error) {
		if times--; times >= 0 {
			if err := os.WriteFile(file, []byte(string(before.data)+"H"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return content{[]byte(string(before.data) + "+ours"), true}, nil
	}
}

func TestAHostsWriteIsKept(t *testing.T) {
	r, file := testRun(t)
	changed, err := r.revise("claude", file, "test", hostWrites(t, file, 2))
	if got, _ := os.ReadFile(file); !changed || err != nil || string(got) != "HH+ours" {
		t.Fatalf("changed=%v, err=%v, file=%q", changed, err, got)
	}
	if backup, _ := os.ReadFile(r.report.Changes[0].Backup); string(backup) != "HH" {
		t.Errorf("backup = %q", backup)
	}
}

func TestAFileThatKeepsChangingIsLeftAlone(t *testing.T) {
	r, file := testRun(t)
	changed, err := r.revise("claude", file, "test", hostWrites(t, file, attempts))
	if got, _ := os.ReadFile(file); changed || !errors.Is(err, errChanged) || string(got) != strings.Repeat("H", attempts) {
		t.Fatalf("changed=%v, err=%v, file=%q", changed, err, got)
	}
	if storage.Exists(r.recordPath(file)) {
		t.Error("a change that was not made has a record")
	}
}

// An entry in a user's file must stay ours whatever becomes of the entry type.
func TestAnEntryOfTheFirstReleaseIsOurs(t *testing.T) {
	const written = `{"type":"stdio","command":"/gone/coagent8","args":["mcp","--max-wait","4h"],
		"env":{"COAGENT8_SETUP":"67cf04fc79d1c407"},"timeout":14460000,"alwaysLoad":true}`
	if _, whose := judge([]byte(written), nil, ""); whose != ours {
		t.Fatalf("ownership = %d", whose)
	}
}

func TestGoRunsBinariesAreTemporary(t *testing.T) {
	for path, want := range map[string]bool{
		"/work/go-build123456/b001/exe/coagent8":                true,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/coagent8": true,
		filepath.Join(t.TempDir(), "coagent8"):                  true,
		"/home/ada/go/bin/coagent8":                             false,
		"/home/ada/go-builds/coagent8":                          false,
	} {
		if got := isTemporary(path); got != want {
			t.Errorf("isTemporary(%q) = %v", path, got)
		}
	}
}
