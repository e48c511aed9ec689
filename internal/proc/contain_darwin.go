package proc

import (
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	ioctlUnreadBytes = 0x4004667f // FIONREAD
	stateZombie      = 5          // SZOMB

	surveyInterval = 100 * time.Millisecond
	// endTimeout bounds the wait for killed processes. They are not our children, so we can only poll.
	endTimeout = 2 * time.Second
)

// containChild has nothing to prepare: macOS has neither subreapers nor a signal for a parent's death.
func containChild() (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{}, nil }

// descendants remembers the processes seen in a tree, each with its start time because pids are reused.
type descendants struct {
	group int
	mu    sync.Mutex
	seen  map[int32]unix.Timeval
}

// watchDescendants surveys the tree for the rest of the supervisor's life.
func watchDescendants(child int) *descendants {
	d := &descendants{group: child}
	go func() {
		for range time.Tick(surveyInterval) {
			d.survey()
		}
	}()
	return d
}

// survey returns the living members of the tree: the child's group, those seen before, and their descendants.
func (d *descendants) survey() []int {
	d.mu.Lock()
	defer d.mu.Unlock()
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil
	}
	members := make(map[int32]unix.Timeval)
	var living []int
	for grew := true; grew; {
		grew = false
		for i := range all {
			process, relations := &all[i].Proc, &all[i].Eproc
			if _, counted := members[process.P_pid]; counted {
				continue
			}
			started, seen := d.seen[process.P_pid]
			_, parentIsMember := members[relations.Ppid]
			if parentIsMember || int(relations.Pgid) == d.group || seen && started == process.P_starttime {
				members[process.P_pid] = process.P_starttime
				grew = true
				if process.P_stat != stateZombie {
					living = append(living, int(process.P_pid))
				}
			}
		}
	}
	d.seen = members
	return living
}

func (d *descendants) end() {
	for deadline := time.Now().Add(endTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		killed := false
		for _, pid := range d.survey() {
			killed = syscall.Kill(pid, syscall.SIGKILL) == nil || killed
		}
		if !killed {
			return
		}
	}
}

// forkSupervisor runs whatever is at our program's path now, which after an upgrade is the newer build.
func forkSupervisor(attributes *syscall.ProcAttr) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	return syscall.ForkExec(self, []string{supervisorName}, attributes)
}

func reapSupervisor(pid int) { _, _, _ = waitPID(pid, 0) }

// replaceSupervisor ends what can still be traced to the child of a supervisor that died.
func (t *tree) replaceSupervisor() {
	reapSupervisor(t.supervisor)
	if t.child != 0 {
		(&descendants{group: t.child}).end()
	}
}
