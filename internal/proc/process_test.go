package proc_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unicode/utf8"

	"coagent8/internal/proc"
)

func TestOutputIsReadableAfterExit(t *testing.T) {
	t.Parallel()
	p := start(t, role("exit", "3"))
	if exit := p.Exit(); exit != (proc.Exit{Code: 3}) || exit.String() != "exit 3" {
		t.Errorf("exit is %#v, %q", exit, exit)
	}
	if stdout, err := io.ReadAll(p.Stdout); string(stdout) != "out" || err != nil {
		t.Errorf("stdout is %q, %v", stdout, err)
	}
	if p.Stderr() != "err" {
		t.Errorf("stderr is %q", p.Stderr())
	}
}

func TestReadingAfterCloseIsNoCleanEnd(t *testing.T) {
	t.Parallel()
	p := start(t, role("exit", "0"))
	<-p.Done()
	p.Close()
	if _, err := io.ReadAll(p.Stdout); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v, want fs.ErrClosed", err)
	}
}

func TestMergeStderr(t *testing.T) {
	t.Parallel()
	spec := role("exit", "0")
	spec.MergeStderr = true
	if output := run(t, spec, proc.RunOptions{}); string(output.Stdout) != "outerr" || output.Stderr != "" {
		t.Errorf("stdout is %q and stderr %q", output.Stdout, output.Stderr)
	}
}

func TestArgumentsArriveUnchanged(t *testing.T) {
	t.Parallel()
	args := []string{"", "a b", `say "hi"`, `ends in \`, "a&b %OS% $HOME", "two\nlines", "日本語", ""}
	if got, want := string(run(t, role("args", args...), proc.RunOptions{}).Stdout), fmt.Sprintf("%q", args); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEnvironmentIsOnlyWhatIsGiven(t *testing.T) {
	t.Setenv("PROC_TEST_OURS", "inherited")
	for _, test := range []struct{ env, want []string }{
		{nil, nil},
		{[]string{"PROC_TEST_A=first", "PROC_TEST_B=é=", "PROC_TEST_A=last"}, []string{"PROC_TEST_A=last", "PROC_TEST_B=é="}},
	} {
		spec := role("env")
		spec.Env = test.env
		got := strings.Fields(string(run(t, spec, proc.RunOptions{}).Stdout))
		if runtime.GOOS == "windows" { // the system adds variables of its own
			got = slices.DeleteFunc(got, func(entry string) bool { return !strings.HasPrefix(entry, "PROC_TEST_") })
		}
		if slices.Sort(got); !slices.Equal(got, test.want) {
			t.Errorf("given %q, got %q, want %q", test.env, got, test.want)
		}
	}
}

func TestDir(t *testing.T) {
	t.Parallel()
	spec := role("dir")
	spec.Dir = t.TempDir()
	check(os.WriteFile(filepath.Join(spec.Dir, "marker"), []byte("here"), 0o600))
	if output := run(t, spec, proc.RunOptions{}); string(output.Stdout) != "here" {
		t.Errorf("stdout is %q and stderr %q", output.Stdout, output.Stderr)
	}
}

func TestStartFailures(t *testing.T) {
	t.Parallel()
	self, missing := must(os.Executable()), filepath.Join(t.TempDir(), "missing")
	for name, test := range map[string]struct {
		spec proc.Spec
		want error
		text string
	}{
		"missing program": {proc.Spec{Path: missing}, fs.ErrNotExist, "start " + missing},
		"missing folder":  {proc.Spec{Path: self, Dir: missing}, fs.ErrNotExist, "chdir " + missing},
		"file as folder":  {proc.Spec{Path: self, Dir: self}, syscall.ENOTDIR, "chdir " + self},
		"NUL":             {role("args", "a\x00b"), syscall.EINVAL, self},
		"relative path":   {proc.Spec{Path: "git"}, nil, "not absolute"},
	} {
		_, err := proc.Start(test.spec)
		if err == nil || test.want != nil && !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.text) {
			t.Errorf("%s: got %v, want %v with %q", name, err, test.want, test.text)
		}
	}
}

func TestStderrKeepsAValidTail(t *testing.T) {
	t.Parallel()
	const limit = 8 << 10
	for _, test := range []struct{ written, want string }{
		{strings.Repeat("€", 50_000) + "\xffend", strings.Repeat("€", (limit-6)/3) + "\uFFFDend"},
		{strings.Repeat("\xffa", limit), strings.Repeat("\uFFFDa", limit/4)},
	} {
		got := run(t, role("cat-to-stderr"), proc.RunOptions{Stdin: strings.NewReader(test.written)}).Stderr
		if got != test.want {
			t.Errorf("got %d bytes (valid: %t) starting %.9q, want %d", len(got), utf8.ValidString(got), got, len(test.want))
		}
	}
}

func TestBlockedWriteEnds(t *testing.T) {
	t.Parallel()
	for name, unblock := range map[string]func(*proc.Process){
		"on Stop":        func(p *proc.Process) { p.Stop(0) },
		"on Stdin.Close": func(p *proc.Process) { check(p.Stdin.Close()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, role("cat")) // stalls, since we read only its first byte
			failed := make(chan error)
			go func() {
				_, err := p.Stdin.Write(make([]byte, 8<<20))
				failed <- err
			}()
			must(io.ReadFull(p.Stdout, make([]byte, 1)))
			unblock(p)
			if <-failed == nil {
				t.Error("the write succeeded")
			}
		})
	}
}

// If a process inherited another's input pipe, that other would never see its input end.
func TestConcurrentStartsShareNoPipes(t *testing.T) {
	t.Parallel()
	processes := make([]*proc.Process, 12)
	var starting sync.WaitGroup
	for i := range processes {
		starting.Go(func() { processes[i] = must(proc.Start(role("cat"))) })
	}
	starting.Wait()
	for i, p := range processes {
		want := fmt.Sprint("number ", i)
		must(io.WriteString(p.Stdin, want))
		check(p.Stdin.Close())
		if got := must(io.ReadAll(p.Stdout)); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		p.Close()
	}
}

func TestShell(t *testing.T) {
	t.Parallel()
	line := `"` + must(os.Executable()) + `" ` + roleFlag + ` args "a & b" c&& exit 4`
	output := run(t, proc.Shell(line), proc.RunOptions{})
	if string(output.Stdout) != `["a & b" "c"]` || output.Exit.Code != 4 {
		t.Errorf("stdout is %q, stderr %q, %v", output.Stdout, output.Stderr, output.Exit)
	}
}
