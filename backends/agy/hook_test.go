package agy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

func TestHookAllowsOnlyReading(t *testing.T) {
	t.Parallel()
	h, err := installHook(filepath.Join(t.TempDir(), "Ann's files & more"), "")
	must(t, err)
	if h.ran() {
		t.Error("the hook counts as run before any call")
	}
	for call, want := range map[string]string{
		`{"toolCall":{"name":"view_file","args":{"AbsolutePath":"/w/a.go"}}}`:                 allow,
		`{"toolCall":{"args":{"Query":"\"name\":\"x\""},"name":"grep_search"}}`:               allow,
		`{"toolCall":{"name":"run_command","args":{"CommandLine":"ls"}}}`:                     deny,
		`{"toolCall":{"name":"view_file_and_edit","args":{}}}`:                                deny,
		`{"toolCall":{"name":"write_to_file","args":{"Content":"{\"name\":\"view_file\"}"}}}`: deny,
		`{"toolCall":{"args":{"name":"view_file"},"name":"call_mcp_tool"}}`:                   deny,
		``: deny,
	} {
		out, err := proc.Run(t.Context(), hookCommand(h), proc.RunOptions{Stdin: strings.NewReader(call)})
		must(t, err)
		if got := strings.TrimSpace(string(out.Stdout)); got != want || out.Exit.Code != 0 {
			t.Errorf("%s gives %s (%v, %s), want %s", call, got, out.Exit, out.Stderr, want)
		}
	}
	if !h.ran() {
		t.Error("the hook left no mark")
	}
}

func hookCommand(h *hook) proc.Spec {
	spec := proc.Shell(shellWord(h.script))
	spec.Env = []string{"SystemRoot=" + os.Getenv("SystemRoot"), "GORACE=atexit_sleep_ms=0"}
	return spec
}

func TestHookNeedsAPrivateFolder(t *testing.T) {
	t.Parallel()
	if _, err := installHook("", ""); codeIn(err) != contract.SandboxUnavailable {
		t.Errorf("got %v, want SANDBOX_UNAVAILABLE", err)
	}
}
