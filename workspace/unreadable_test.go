//go:build !windows

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"coagent8/internal/contract"
)

// rerunUnprivileged says whether it has run the test as another user: root can read everything.
// The test must not be parallel: while another forks, the copied program could be too busy to run.
func rerunUnprivileged(t *testing.T) bool {
	if os.Geteuid() != 0 {
		return false
	}
	const nobody = 65534
	dir := t.TempDir()
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chown(dir, nobody, nobody))
	program, err := os.ReadFile(os.Args[0])
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "test"), program, 0o755))
	child := exec.Command(filepath.Join(dir, "test"), "-test.run=^"+t.Name()+"$")
	child.Dir, child.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}
	child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return true
}

func TestWhatCannotBeReadIsNamedAndSkipped(t *testing.T) {
	if rerunUnprivileged(t) {
		return
	}
	p := newProject(t)
	t.Cleanup(func() { p.sh("chmod -R u+rwX .") })
	p.sh("mkdir kept; echo k >kept/k; " + firstCommit + "mkdir closed listed; echo x | tee locked closed/x listed/x; chmod 0 locked closed; chmod 400 listed")
	r := p.open()
	s, err := r.Pin(t.Context(), "")
	must(t, err)
	same(t, "change", describe(s.Change), "")
	same(t, "named", strings.Contains(strings.Join(s.Warnings, " "), "left out: listed/x, locked, closed/."), true)
	same(t, "drift", drifted(t)(r.Drift(t.Context(), s)), "")

	checkout, err := r.Furnish(t.Context(), Furnishing{For: ForWorker, Home: t.TempDir(), Path: "a/b", Base: s.Tree, Tree: s.Tree, Carry: true, Env: p.env})
	must(t, err)
	apply := func(script string) (Applied, error) {
		p.in(checkout.Dir).sh(script)
		read, err := checkout.ReadBack(t.Context())
		must(t, err)
		return r.ApplyChange(t.Context(), ApplyOptions{Base: s.Tree, Tree: read.Tree, Journal: t.TempDir()})
	}
	applied, err := apply("echo w >b.txt")
	same(t, "written", drifted(t)(applied.Written, err), "M b.txt")
	same(t, "moved", applied.Moved, false)
	_, err = apply("echo w >locked")
	refused(t, err, contract.WorkspaceInvalid, "Nothing was applied")

	// A tracked file may hide a change.
	p.sh("echo more >>a.txt; chmod 0 a.txt kept")
	s, err = r.Pin(t.Context(), "")
	must(t, err)
	same(t, "change", describe(s.Change), "M b.txt, unread a.txt, unread kept/k")
}

func TestApplyNeedsOnlyThePatchsFoldersToBeWritable(t *testing.T) {
	if rerunUnprivileged(t) {
		return
	}
	p := newProject(t)
	t.Cleanup(func() { p.sh("chmod -R u+rwX .") })
	p.sh("mkdir -p d/e/gone; echo old | tee d/e/f d/e/g d/e/gone/h; " + firstCommit)
	d := p.pendingPatch("rm -r d/e/gone; echo new >d/e/f; echo new >d/e/g")
	p.sh("chmod a-w . d")
	const state = "grep -r . d | sort; find . -name '.coagent8*'"
	before := p.sh(state)

	same(t, "killed", d.crashAt(4), true)
	recovery, err := d.r.RecoverApply(t.Context(), d.Journal)
	must(t, err)
	same(t, "recovery", recovery, Recovery{RolledBack: true})
	same(t, "rolled back", p.sh(state), before)

	_, err = d.r.ApplyChange(t.Context(), d.ApplyOptions)
	must(t, err)
	same(t, "applied", p.sh(state), "d/e/f:new\nd/e/g:new")
}
