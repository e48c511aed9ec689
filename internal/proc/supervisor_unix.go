//go:build unix

package proc

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Taking over here spares each start the init work of later packages, and lets any test binary be a supervisor.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		// Not os.Exit, whose hooks for coverage and the race detector print and pause.
		syscall.Exit(supervise())
	}
}

// supervise starts the child that the owner asks for, outlives its tree, and returns our exit code.
func supervise() int {
	for _, fd := range []int{lifelineFD, reportFD, holdFD} {
		syscall.CloseOnExec(fd)
	}
	lifeline := os.NewFile(lifelineFD, "lifeline")
	spec, err := readCommand(lifeline)
	if err != nil {
		return 2
	}
	// Separate channels, since a full one drops signals and neither kind may crowd out the other.
	exits, dismissals := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(dismissals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	child, err := forkChild(spec)
	if err != nil {
		report(uint32(errnoOf(err)), 0, 0)
		return 0
	}
	// With our copies closed, the owner notices when the child closes a stream.
	closeFiles(os.Stdin, os.Stdout, os.Stderr)
	report(0, uint32(child))

	signal.Notify(exits, syscall.SIGCHLD)
	orders := make(chan byte)
	go readOrders(lifeline, orders)

	family := watchDescendants(child)
	status := awaitChild(child, orders, exits, dismissals)
	family.end()
	report(uint32(status))
	return 0
}

func errnoOf(err error) syscall.Errno {
	errno := syscall.EINVAL
	errors.As(err, &errno)
	return errno
}

func forkChild(spec Spec) (pid int, err error) {
	attributes, err := containChild()
	if err != nil {
		return 0, err
	}
	// Without a controlling terminal, a program that wants to prompt fails instead of waiting unseen.
	attributes.Setsid = true
	if spec.Path == confinerName {
		return forkConfiner(spec, attributes)
	}
	// A program that was written a moment ago is busy while some process still has it open.
	err = retry(syscall.ETXTBSY, func() error {
		pid, err = syscall.ForkExec(spec.Path, append([]string{spec.Path}, spec.Args...),
			&syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Files: []uintptr{0, 1, 2}, Sys: attributes})
		return err
	})
	return pid, err
}

// report ignores failure: the lifeline tells of a dead owner.
func report(numbers ...uint32) {
	var data []byte
	for _, n := range numbers {
		data = appendNumber(data, n)
	}
	_, _ = syscall.Write(reportFD, data)
}

func readOrders(lifeline *os.File, orders chan<- byte) {
	defer close(orders)
	var order [1]byte
	for {
		if _, err := lifeline.Read(order[:]); err != nil {
			return
		}
		orders <- order[0]
	}
}

// awaitChild carries out orders until the child has exited. Reaping and signalling share one goroutine, so the
// child's pid, which also names its group, cannot have passed to a stranger when it is signalled.
func awaitChild(child int, orders <-chan byte, exits, dismissals <-chan os.Signal) syscall.WaitStatus {
	signalGroup := func(sig syscall.Signal) { _ = syscall.Kill(-child, sig) }
	// Only once: many programs take a second SIGTERM as a demand to skip their cleanup.
	terminated := false
	terminate := func() {
		if !terminated {
			terminated = true
			signalGroup(syscall.SIGTERM)
		}
	}
	var deadline <-chan time.Time
	windDown := func() {
		terminate()
		if deadline == nil {
			deadline = time.After(briefGrace)
		}
	}
	for {
		pid, status, _ := waitPID(-1, syscall.WNOHANG)
		if pid == child {
			return status
		}
		if pid > 0 {
			continue // an adopted orphan
		}
		select {
		case <-exits:
		case <-dismissals:
			windDown()
		case <-deadline:
			return killChild(child)
		case order, ownerLives := <-orders:
			switch {
			case !ownerLives:
				orders = nil
				windDown()
			case order == orderTerminate:
				terminate()
			default:
				return killChild(child)
			}
		}
	}
}

func killChild(child int) syscall.WaitStatus {
	_ = syscall.Kill(-child, syscall.SIGKILL)
	if err := syscall.Kill(child, syscall.SIGKILL); errors.Is(err, syscall.EPERM) {
		// It has become another user, and waiting for it could take forever.
		return syscall.WaitStatus(syscall.SIGKILL)
	}
	_, status, _ := waitPID(child, 0)
	return status
}
