//go:build live

package codex

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestLiveSandboxThatCannotStartIsRefused(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	// Codex prefers an installed bubblewrap whose help lists what it needs.
	writeFile(t, filepath.Join(w.Bin, "bwrap"), `#!/bin/sh
[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd
echo "bwrap: setting up uid map: Permission denied" >&2
exit 1`)
	wantRefusal(t, w, contract.SandboxUnavailable)
	_, err := New().Probe(t.Context(), find(t, w))
	wantCode(t, err, contract.SandboxUnavailable)
}

// The first turn has no denial to confine a rule, so this also shows that
// rulesKnownIn is true of the pinned Codex.
func TestLiveRuleAddedLaterAllowsNoWrite(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	planted := filepath.Join(t.TempDir(), "planted")
	var turn backends.Turn
	for _, resumed := range []bool{false, true} {
		touch := modelserver.Reply{Shell: "touch " + planted}
		next := modelserver.Sequence(touch, touch, modelserver.Reply{Text: "Done."})
		w.Model.Script(func(request modelserver.Request) modelserver.Reply {
			w.Write(inCodexHome(w, "rules/default.rules"), allowTouch)
			return next(request)
		})
		reply, err := ask(t, w, turn)
		if err != nil {
			t.Fatal(err)
		}
		requests := w.Model.Requests()
		last := requests[len(requests)-1]
		if _, err := os.Stat(planted); err == nil || !strings.Contains(last.ToolResults[len(last.ToolResults)-1], "touch: ") {
			t.Fatalf("resumed %v: the command did not run and fail: %q", resumed, last.ToolResults)
		}
		// Codex tells the model which paths are denied.
		if denied := strings.Contains(last.Transcript, "/denied"); denied != resumed {
			t.Errorf("resumed %v: a path is denied = %v", resumed, denied)
		}
		turn.Resume = reply.Conversation
	}
}

// The sandbox mounts over .git too, where a folder has none.
func TestLiveStoppedWorkerLeavesNothingInASubfolder(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	w.Write("sub/log", "")
	w.Model.Script(modelserver.Sequence(modelserver.Reply{Shell: "echo begun > log; sleep 600"}, modelserver.Reply{Text: "Done."}))
	cli, turn := find(t, w), backends.Turn{Prompt: "Work.", Dir: filepath.Join(w.Repo, "sub"), Scratch: t.TempDir(), Write: true, Grace: 1}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = New().Run(ctx, cli, turn) // It is stopped.
	}()
	world.Eventually(t, "the command to begin", func() bool { return w.Read("sub/log") != "" })
	stop()
	<-ended
	if left, err := os.ReadDir(turn.Dir); err != nil || len(left) != 1 {
		t.Errorf("the folder has %v (%v), want only the log", left, err)
	}
}
