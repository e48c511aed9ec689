package debuglog

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"coagent8/security"
)

const key = "ghp_" + "Zq81Lm47Xv02Rt65Kd39Hs14Wb70Nc28Yf56"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logged(t *testing.T, write func(ctx context.Context)) string {
	t.Helper()
	log := Open(t.TempDir(), "call")
	write(With(t.Context(), log))
	log.Close()
	content, err := os.ReadFile(log.Path())
	must(t, err)
	return string(content)
}

func TestWhatTheLogShows(t *testing.T) {
	t.Parallel()
	step := func(entry string) func(context.Context) {
		return func(ctx context.Context) { Printf(Part(ctx, "codex"), "%s", entry) }
	}
	from := func(line string) func(context.Context) {
		return func(ctx context.Context) { Start(ctx, Command{}).Received([]byte(line)) }
	}
	const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	for name, c := range map[string]struct {
		write          func(context.Context)
		want, unwanted string
	}{
		"a step":             {step("use " + key), "[codex 1] use [REDACTED]", key[4:12]},
		"a key at the cut":   {step(strings.Repeat(" x", maxEntryBytes/2-13) + " " + key + " and more"), "x x", key[4:12]},
		"a forged entry":     {step("a\n00:00:00.000 b"), "a\n\t00:00", "\n00:00"},
		"a whole line":       {from(`{"id":1,"list":[true,null,"a"],"message":"use ` + key + `"}`), `< {"id":1,"list":[true,null,"a"],"message":"use [REDACTED]"}`, key[4:12]},
		"an escaped key":     {from(`{"message":"\u0067` + key[1:] + `"}`), "[REDACTED]", key[4:12]},
		"a fragment":         {from(`{"delta":{"type":"json","partial":"Zq81Lm47"}}`), `"type":"json","partial":(8 bytes)`, "Zq81"},
		"a chunk":            {from(`{"content":{"text":"Zq81Lm47"}}`), `"text":(8 bytes)`, "Zq81"},
		"a cut line":         {from(`{"id":1,"message":"use ` + key[:12]), `{"id":1,"message":`, key[4:12]},
		"a user's settings":  {from(`{"env":{"A":"heron"},"http_headers":["heron"]}`), `"A":(5 bytes)`, "heron"},
		"a line that breaks": {func(ctx context.Context) { Start(ctx, Command{}).Skipped([]byte(`{"delta":"Zq81`)) }, "14 bytes", "Zq81"},
		"a key of several lines": {func(ctx context.Context) {
			traffic := Start(ctx, Command{})
			for _, line := range []string{"banner", "-----BEGIN PRIVATE KEY-----", body, body} {
				traffic.Skipped([]byte(line))
			}
		}, "(not JSON) banner", body[:8]},
		"a secret variable": {func(ctx context.Context) {
			Start(ctx, Command{Env: security.Env{"MY_TOKEN=grey heron", "BIRD=heron"}}).Ended("exit 1", "bad: grey heron")
		}, "bad: [REDACTED]", "heron"},
		"a user's arguments": {func(ctx context.Context) {
			args := []string{"--acp", "--login=grey heron", "blue heron"}
			Start(ctx, Command{Path: "agent", Args: args, Private: args})
		}, "agent --acp --login=[REDACTED] [REDACTED]", "heron"},
	} {
		if got := logged(t, c.write); !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAFileIsBoundedAndTrafficLeavesRoomForSteps(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("ż", maxEntryBytes/2-50)
	got := logged(t, func(ctx context.Context) {
		traffic := Start(ctx, Command{})
		for range maxFileBytes/len(filler) + 1 {
			traffic.Skipped([]byte(filler))
		}
		Printf(ctx, "a late step")
		for range maxFileBytes / len(filler) / 2 {
			Printf(ctx, "%s", filler)
		}
	})
	if len(got) > maxFileBytes || !strings.Contains(got, "a late step") || !strings.HasSuffix(got, " the log is full\n") {
		t.Errorf("the log has %d bytes, and ends in %q", len(got), got[len(got)-40:])
	}
}

func TestOpenKeepsTheLatestLogsAndOtherFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	open := func(name string, age time.Duration) string {
		log := Open(folder, name)
		log.Close()
		must(t, os.Chtimes(log.Path(), time.Time{}, time.Now().Add(-age)))
		return log.Path()
	}
	notes := filepath.Join(folder, "notes.log")
	must(t, os.WriteFile(notes, nil, 0o600))
	must(t, os.Chtimes(notes, time.Time{}, time.Now().Add(-24*time.Hour)))
	busy := open("../a b", 0)
	for range maxFiles + 3 {
		open("short", time.Hour)
	}
	files, _ := os.ReadDir(folder)
	_, err := os.Stat(notes)
	must(t, err)
	info, err := os.Stat(busy)
	must(t, err)
	if len(files) != maxFiles+1 || filepath.Dir(busy) != folder || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %d files, and %s with the mode %v", len(files), busy, info.Mode())
	}
}

func TestALogThatCannotBeMadeIsNoLog(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	log := Open(file, "call")
	defer log.Close()
	ctx := Part(With(t.Context(), log), "codex")
	Printf(ctx, "dropped")
	traffic := Start(ctx, Command{})
	traffic.Sent(nil)
	traffic.Ended("", "")
	if log.Path() != "" || traffic != nil {
		t.Errorf("got %q and %v", log.Path(), traffic)
	}
}
