//go:build !windows

package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"coagent8/internal/contract"
)

// tripwire acts when an apply that has a record asks, for the nth time, whether to
// go on. It asks before each step, and as it starts to verify.
type tripwire struct {
	context.Context
	journal string
	left    atomic.Int64
	act     func()
}

func tripAt(ctx context.Context, journal string, nth int, act func()) context.Context {
	wire := &tripwire{Context: ctx, journal: journal, act: act}
	wire.left.Store(int64(nth))
	return wire
}

func (w *tripwire) Err() error {
	if _, err := os.Stat(filepath.Join(w.journal, journalRecord)); err == nil && w.left.Add(-1) == 0 {
		w.act()
	}
	return w.Context.Err()
}

const doomedVariable = "WORKSPACE_TEST_DOOMED_APPLY"

type doomedApply struct {
	Open  OpenOptions
	Apply ApplyOptions
	Nth   int
}

// crashAt applies in another process, and says whether SIGKILL came before the end.
func (d *pendingPatch) crashAt(nth int) bool {
	d.t.Helper()
	options := d.options()
	options.Objects = d.r.objects
	order, err := json.Marshal(doomedApply{options, d.ApplyOptions, nth})
	must(d.t, err)
	child := exec.Command(os.Args[0], "-test.run=^TestRecoverAfterSIGKILLAtEachStep$")
	child.Env = append(os.Environ(), doomedVariable+"="+string(order))
	output, err := child.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == -1 {
		return true
	}
	if err != nil {
		d.t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func applyUntilKilled(t *testing.T, order string) {
	var doomed doomedApply
	must(t, json.Unmarshal([]byte(order), &doomed))
	r, err := Open(t.Context(), doomed.Open)
	must(t, err)
	_, err = r.Apply(tripAt(t.Context(), doomed.Apply.Journal, doomed.Nth, func() {
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
		select {}
	}), doomed.Apply)
	must(t, err)
}

// variedSteps is how many steps variedChange takes.
const variedSteps = 17

func variedPatch(t *testing.T) *pendingPatch {
	p := newProject(t)
	p.sh(variedProject + "chmod 600 b.txt; chmod 700 gone")
	return p.pendingPatch(variedChange)
}

func TestRecoverAfterSIGKILLAtEachStep(t *testing.T) {
	t.Parallel()
	if order := os.Getenv(doomedVariable); order != "" {
		applyUntilKilled(t, order)
		return
	}
	d := variedPatch(t)
	stranger := d.open()
	for nth := 1; nth <= variedSteps+1; nth++ {
		d.untouched(func() {
			same(t, "killed", d.crashAt(nth), true)
			must(t, stranger.Recover(t.Context(), d.Journal))
		})
	}
	same(t, "killed", d.crashAt(variedSteps/2), true)
	_, err := d.r.Apply(t.Context(), d.ApplyOptions)
	must(t, err)
	must(t, stranger.Recover(t.Context(), d.Journal))
	same(t, "files", workFiles(d.project), workFiles(d.worker))
}

func TestCancelledApplyRollsBackAtOnce(t *testing.T) {
	t.Parallel()
	d := variedPatch(t)
	for _, nth := range []int{1, variedSteps / 2, variedSteps, variedSteps + 1} {
		ctx, cancel := context.WithCancel(t.Context())
		d.untouched(func() {
			if _, err := d.r.Apply(tripAt(ctx, d.Journal, nth, cancel), d.ApplyOptions); !errors.Is(err, context.Canceled) {
				t.Errorf("step %d: got %v", nth, err)
			}
		})
		cancel()
		same(t, "the journal", d.sh("ls "+d.Journal), "lock")
	}
}

func TestApplyStopsAtAFileEditedBetweenSteps(t *testing.T) {
	t.Parallel()
	d := variedPatch(t)
	ctx := tripAt(t.Context(), d.Journal, 3, func() { d.sh("echo mine >run") })
	_, err := d.r.Apply(ctx, d.ApplyOptions)
	refused(t, err, contract.ApplyConflict, "being applied: run.")
	same(t, "files", d.sh("git status --short; cat run"), "M run\nmine")
}

func TestRecoverLeavesEverythingAfterAnEdit(t *testing.T) {
	t.Parallel()
	d := variedPatch(t)
	same(t, "killed", d.crashAt(variedSteps+1), true)
	d.sh("echo mine >a.txt; echo mine >bin; echo mine >file/new; mkdir elsewhere; ln -s elsewhere gone")
	status := d.sh("git status --short -uall")
	err := d.open().Recover(t.Context(), d.Journal)
	kept := d.sh("echo " + d.Journal + "/kept-*")
	refused(t, err, contract.ApplyConflict, kept)
	refused(t, err, contract.ApplyConflict, "a.txt")
	same(t, "edits", d.sh("cat a.txt bin file/new; ls elsewhere"), "mine\nmine\nmine")
	same(t, "status", d.sh("git status --short -uall"), status)
	same(t, "copies", d.in(kept).sh("cat a.txt file gone/y"), d.sh("seq 20; echo f; echo y"))
	d.untouched(func() { must(t, d.r.Recover(t.Context(), d.Journal)) })
}

func TestRecoverTouchesNothingWithoutASoundRecord(t *testing.T) {
	t.Parallel()
	d := variedPatch(t)
	must(t, d.r.Recover(t.Context(), d.Journal))
	d.sh("test ! -e " + d.Journal)
	same(t, "killed", d.crashAt(3), true)
	refused(t, newProject(t).open().Recover(t.Context(), d.Journal), contract.WorkspaceInvalid, "another workspace")
	for record, words := range map[string]string{
		`{"format":99}`: "Update coagent8",
		`{"format":1,`:  "damaged",
		`{"format":1,"id":"A","steps":[{"path":"LmdpdC9IRUFE"}]}`: "damaged",
		`{"format":1,"id":"A","stageIn":"LmdpdA=="}`:              "damaged",
	} {
		must(t, writeFile(filepath.Join(d.Journal, journalRecord), record))
		d.fails(contract.WorkspaceInvalid, words)
	}
}
