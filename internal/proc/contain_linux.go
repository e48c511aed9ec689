package proc

import (
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const ioctlUnreadBytes = unix.TIOCINQ

func becomeSubreaper() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// containChild prepares the supervisor for its child: every orphan in the tree becomes the supervisor's own child.
func containChild() (*syscall.SysProcAttr, error) {
	// Pdeathsig follows the forking thread, which during init is the main one. It ends at least the child when
	// the supervisor and the owner are killed together.
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}, becomeSubreaper()
}

// descendants needs no record on Linux, where the kernel hands them to the supervisor.
type descendants struct{}

func watchDescendants(int) descendants { return descendants{} }

// end kills and reaps the supervisor's children until none is left; each death hands it the next generation.
func (descendants) end() {
	for {
		pid, _, err := waitPID(-1, syscall.WNOHANG)
		if err != nil {
			return
		}
		if pid == 0 && !killAndReap(ownChildren()) {
			return
		}
	}
}

// killAndReap reports whether it could kill any of our children. Their pids cannot be reused before we reap them,
// so no stranger is hit.
func killAndReap(children []processStat) bool {
	var killed []int
	for _, child := range children {
		if syscall.Kill(child.pid, syscall.SIGKILL) == nil {
			killed = append(killed, child.pid)
		}
	}
	for _, pid := range killed {
		_, _, _ = waitPID(pid, 0)
	}
	return len(killed) > 0
}

// supervisors lets an owner tell its supervisors from the orphans of a dead one.
var supervisors struct {
	sweep sync.RWMutex // held for writing during a sweep, and for reading while a supervisor comes or goes
	pids  sync.Map
}

func forkSupervisor(attributes *syscall.ProcAttr) (int, error) {
	// The owner is a subreaper too, so that it inherits the tree of a supervisor that is killed.
	if err := becomeSubreaper(); err != nil {
		return 0, err
	}
	supervisors.sweep.RLock()
	defer supervisors.sweep.RUnlock()
	// This path still leads to our program after its file has been replaced or removed.
	pid, err := syscall.ForkExec("/proc/self/exe", []string{supervisorName}, attributes)
	if err == nil {
		supervisors.pids.Store(pid, nil)
	}
	return pid, err
}

func reapSupervisor(pid int) {
	supervisors.sweep.RLock()
	defer supervisors.sweep.RUnlock()
	supervisors.pids.Delete(pid)
	_, _, _ = waitPID(pid, 0)
}

// replaceSupervisor ends the tree of a supervisor that died before it could. Since all our processes start through
// this package, a child that is no supervisor, is outside our session and is no older than the dead one can only
// be an orphan of such a tree.
func (t *tree) replaceSupervisor() {
	dead, _ := readStat(t.supervisor)
	reapSupervisor(t.supervisor)
	session, _ := unix.Getsid(0)

	supervisors.sweep.Lock()
	defer supervisors.sweep.Unlock()
	for {
		var orphans []processStat
		for _, child := range ownChildren() {
			_, isSupervisor := supervisors.pids.Load(child.pid)
			if !isSupervisor && child.session != session && child.started >= dead.started {
				orphans = append(orphans, child)
			}
		}
		if !killAndReap(orphans) {
			return
		}
	}
}
