//go:build !windows

package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/internal/contract"
	"coagent8/storage"
)

// interrupted is an apply that removes f0 and f1 and rewrites f2 to f5, killed before its nth step.
func interrupted(t *testing.T, nth int) *pendingPatch {
	p := newProject(t)
	p.sh("for i in 0 1 2 3 4 5; do echo old >f$i; done; " + firstCommit + "echo uncommitted >f2")
	d := p.pendingPatch(finishByHand)
	same(t, "killed", d.crashAt(nth), true)
	return d
}

const finishByHand = "rm -f f0 f1; for i in 2 3 4 5; do echo new >f$i; done"

// asFirstRelease leaves what that release would have: no stage, and no word of HEAD.
func (d *pendingPatch) asFirstRelease() {
	var record applyRecord
	path := filepath.Join(d.Journal, journalRecord)
	must(d.t, storage.ReadRecord(path, &record))
	must(d.t, os.RemoveAll(filepath.Join(d.dir, record.stage())))
	record.Standing = ""
	must(d.t, storage.WriteRecord(path, record, storage.WriteOptions{}))
}

func TestRecoveryNeverUndoesTheUser(t *testing.T) {
	t.Parallel()
	half, all := []string{"f0", "f1", "f2", "f3"}, []string{"f0", "f1", "f2", "f3", "f4", "f5"}
	for name, c := range map[string]struct {
		nth     int
		user    string
		left    []string
		release bool
	}{
		"finished and committed": {5, finishByHand + "; git add -A; git commit -qm two", all, true},
		"finished":               {5, finishByHand, all, true},
		"one more written":       {5, "echo new >f4", all[:5], false},
		"one more out of turn":   {5, "echo new >f5", []string{"f0", "f1", "f2", "f3", "f5"}, true},
		"one more removed":       {2, "rm f1", all[:2], false},
		"one restored":           {5, "git checkout -q f3", all[:3], false},
		"half committed":         {5, "git commit -qam two", half, true},
		"other commit":           {5, "git commit -q --allow-empty -m two", half, true},
		"other branch":           {5, "git checkout -q -b other", half, true},
		"staged":                 {5, "git add f3", half, true},
		"edited":                 {5, "echo mine >>f3", half, true},
		"stashed":                {5, "git stash -q", []string{"f2"}, true},
		"cleaned":                {5, "git clean -qxfd", half, false},
	} {
		for _, release := range []bool{false, true} {
			if release && !c.release {
				continue
			}
			t.Run(name+map[bool]string{true: ", first release"}[release], func(t *testing.T) {
				t.Parallel()
				d := interrupted(t, c.nth)
				if release {
					d.asFirstRelease()
					// The clock may not have ticked since.
					d.sh("touch -t 200101010101 .git/HEAD .git/logs/HEAD; touch -t 200201010101 " + filepath.Join(d.Journal, journalRecord))
				}
				const state = "grep . f?; git status --short; git ls-files"
				before := d.sh(c.user + "; " + state)
				recovery, err := d.r.RecoverApply(t.Context(), d.Journal)
				must(t, err)
				same(t, "recovery", recovery, Recovery{Left: c.left, Copies: d.sh("echo " + d.Journal + "/kept-*")})
				same(t, "files", d.sh(state), before)
				same(t, "the copy", d.in(recovery.Copies).sh("cat f2"), "uncommitted")
				same(t, "litter", d.sh("ls -A | grep coagent8 || true"), "")
				same(t, "half applied", HalfApplied(d.Journal), false)
			})
		}
	}
}

func TestRecoveryRollsBackWhatIsAsItWasLeft(t *testing.T) {
	t.Parallel()
	for name, since := range map[string]func(*pendingPatch){
		"other work":    func(d *pendingPatch) { d.sh("echo mine >>a.txt; git add a.txt; git status") },
		"first release": (*pendingPatch).asFirstRelease,
		"rollback interrupted": func(d *pendingPatch) {
			d.sh("echo old >f3; cd .coagent8-stage-*; touch " + undoingMark)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := interrupted(t, 5)
			since(d)
			recovery, err := d.r.RecoverApply(t.Context(), d.Journal)
			must(t, err)
			same(t, "recovery", recovery, Recovery{RolledBack: true})
			same(t, "files", d.sh("cat f?; ls "+d.Journal), "old\nold\nuncommitted\nold\nold\nold\nlock")
		})
	}
}

func TestApplyFinishesWhatRecoveryLeft(t *testing.T) {
	t.Parallel()
	d := interrupted(t, 5)
	d.sh("git commit -qam half")
	applied, err := d.r.ApplyChange(t.Context(), d.ApplyOptions)
	same(t, "written", drifted(t)(applied.Written, err), "M f4, M f5")
	same(t, "left", applied.Recovery.Left, []string{"f0", "f1", "f2", "f3"})
	same(t, "moved", applied.Moved, false)
}

// So many files are synced at once, and their copies may be hard links.
func TestALargeApplyIsWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("mkdir d; for i in $(seq 100 199); do echo $i >d/$i; done; ln -s 100 d/0; chmod 600 d/110; " + firstCommit)
	d := p.pendingPatch("rm d/0 d/10?; for f in d/*; do echo new >>$f; done")
	d.untouched(func() {
		same(t, "killed", d.crashAt(50), true)
		recovery, err := d.r.RecoverApply(t.Context(), d.Journal)
		must(t, err)
		same(t, "recovery", recovery, Recovery{RolledBack: true})
	})
	d.untouched(func() {
		ctx := tripAt(t.Context(), d.Journal, 50, func() { d.sh("echo mine >>d/199") })
		_, err := d.r.ApplyChange(ctx, d.ApplyOptions)
		refused(t, err, contract.ApplyConflict, "being applied: d/199.")
		same(t, "the edit", d.sh("cat d/199; echo 199 >d/199"), "199\nmine")
	})
	same(t, "killed", d.crashAt(50), true)
	d.sh("echo new >>d/199")
	recovery, err := d.r.RecoverApply(t.Context(), d.Journal)
	must(t, err)
	same(t, "copies", d.in(recovery.Copies).sh("cat d/110; ! grep -r new ."), "110")
	_, err = d.r.ApplyChange(t.Context(), d.ApplyOptions)
	must(t, err)
	d.worker.sh("chmod 600 d/110")
	same(t, "files", workFiles(p), workFiles(d.worker))
}

// A step cannot be renamed into place across a mount point, nor once its staged file is gone.
func TestAStepThatCannotBeRenamedIsCopied(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit)
	d := p.pendingPatch("echo w >a.txt; echo w >b.txt")
	_, err := d.r.ApplyChange(tripAt(t.Context(), d.Journal, 1, func() { d.sh("rm -r .coagent8-stage-*") }), d.ApplyOptions)
	must(t, err)
	same(t, "files", workFiles(p), workFiles(d.worker))
}

func TestApplyWritesNothingBehindANewLink(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("mkdir d other; echo x | tee d/x >other/x; " + firstCommit)
	d := p.pendingPatch("echo w >d/new")
	_, err := d.r.ApplyChange(tripAt(t.Context(), d.Journal, 1, func() { d.sh("rm -r d; ln -s other d") }), d.ApplyOptions)
	refused(t, err, contract.ApplyConflict, "being applied: d/new.")
	same(t, "files", d.sh("ls other"), "x")
}
