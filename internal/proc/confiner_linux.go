package proc

import (
	"os"
	"syscall"
)

// The confiner is this program, executed once more as the supervisor's child. It gives up rights to files and
// becomes the command. The supervisor stays outside the confinement, where the command cannot trace it.
//
// Landlock binds one thread. During init we stay on the main one, which is also the one that holds Pdeathsig.
func init() {
	if len(os.Args) > 0 && os.Args[0] == confinerName {
		report(uint32(errnoOf(execConfined(os.Args[1:]))))
		syscall.Exit(1)
	}
}

// execConfined returns only if it fails.
func execConfined(writable []string) error {
	syscall.CloseOnExec(reportFD)
	lifeline := os.NewFile(lifelineFD, "lifeline")
	spec, err := readCommand(lifeline)
	if err != nil {
		return err
	}
	fenced, err := readCommand(lifeline)
	closeFiles(lifeline)
	if err != nil {
		return err
	}
	spec.Writable, spec.Unreadable = writable, fenced.Args
	if err := restrictReads(spec); err != nil {
		return err
	}
	if err := restrictWrites(writable); err != nil {
		return err
	}
	return retry(syscall.ETXTBSY, func() error {
		return syscall.Exec(spec.Path, append([]string{spec.Path}, spec.Args...), spec.Env)
	})
}

// forkConfiner returns once the confiner has become the command, and so has let go of the lifeline.
func forkConfiner(confiner Spec, attributes *syscall.SysProcAttr) (int, error) {
	failure, theirs, err := pipeFromChild()
	if err != nil {
		return 0, err
	}
	defer closeFiles(failure)
	pid, err := syscall.ForkExec("/proc/self/exe", append([]string{confinerName}, confiner.Args...), &syscall.ProcAttr{
		Dir:   confiner.Dir,
		Env:   []string{"GOMAXPROCS=1"},
		Files: []uintptr{0, 1, 2, lifelineFD, theirs.Fd()},
		Sys:   attributes,
	})
	closeFiles(theirs)
	if err != nil {
		return 0, err
	}
	if errno, err := readNumber(failure); err == nil {
		_, _, _ = waitPID(pid, 0)
		return 0, syscall.Errno(errno)
	}
	return pid, nil
}
