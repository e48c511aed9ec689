//go:build windows

package proc_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"

	"coagent8/internal/proc"
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func alive(pid int) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { check(windows.CloseHandle(process)) }()
	var code uint32
	check(windows.GetExitCodeProcess(process, &code))
	return code == uint32(windows.STATUS_PENDING)
}

// letSupervisorNotice has nothing to wait for: a job holds a process from its birth.
func letSupervisorNotice() {}

func writeBatch(t *testing.T, folder, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), folder, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(`@"`+must(os.Executable())+`" `+roleFlag+" args %*\r\n"), 0o700))
	return path
}

func TestBatchFileRuns(t *testing.T) {
	t.Parallel()
	spec := proc.Spec{Path: writeBatch(t, "Program Files (x86)", "tool.cmd"), Args: []string{"a b", "", "--c=d"}}
	if output := run(t, spec, proc.RunOptions{}); string(output.Stdout) != `["a b" "" "--c=d"]` {
		t.Errorf("stdout is %q and stderr %q", output.Stdout, output.Stderr)
	}
	if _, err := proc.Start(proc.Spec{Path: spec.Path + ".missing.cmd"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing batch file gave %v", err)
	}
}

func TestBatchFileWithMetacharactersIsRefused(t *testing.T) {
	t.Parallel()
	path := writeBatch(t, "plain", "tool.BAT")
	specs := []proc.Spec{{Path: writeBatch(t, "R&D", "tool.cmd")}, {Path: path + ". ", Args: []string{"a&b"}}}
	for _, character := range "&|<>^%!\"()\r\n" {
		specs = append(specs, proc.Spec{Path: path, Args: []string{"fine", "a" + string(character) + "b"}})
	}
	for _, spec := range specs {
		if _, err := proc.Run(t.Context(), spec, proc.RunOptions{}); err == nil || !strings.Contains(err.Error(), "cannot be run safely") {
			t.Errorf("%s %q: got %v", spec.Path, spec.Args, err)
		}
	}
}
