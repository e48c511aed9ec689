package proc

import "syscall"

// forkConfiner is never asked for, since Start refuses Spec.Writable here.
func forkConfiner(Spec, *syscall.SysProcAttr) (int, error) { return 0, syscall.ENOTSUP }
