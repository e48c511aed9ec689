package proc_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"coagent8/internal/proc"
)

// roleFlag, as the first argument, makes the test binary play one of the programs that the tests start.
const roleFlag = "-play"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == roleFlag {
		play(os.Args[2], os.Args[3:])
		syscall.Exit(0) // os.Exit would pause under the race detector, and print under coverage
	}
	goleak.VerifyTestMain(m)
}

func play(name string, args []string) {
	switch name {
	case "exit":
		fmt.Print("out")
		fmt.Fprint(os.Stderr, "err")
		syscall.Exit(must(strconv.Atoi(args[0])))
	case "args":
		fmt.Printf("%q", args)
	case "env":
		fmt.Print(strings.Join(os.Environ(), "\n"))
	case "dir":
		must(os.Stdout.Write(must(os.ReadFile("marker"))))
	case "cat":
		must(io.Copy(os.Stdout, os.Stdin))
	case "cat-to-stderr":
		must(io.Copy(os.Stderr, os.Stdin))
	case "flood":
		for {
			must(os.Stdout.Write(make([]byte, 4096)))
		}
	case "hog":
		hog()
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		fmt.Println(os.Getpid())
		linger()
	case "polite":
		terminated := make(chan os.Signal, 1)
		signal.Notify(terminated, syscall.SIGTERM)
		fmt.Println(os.Getpid())
		<-terminated
		check(os.WriteFile(args[0], nil, 0o600))
		syscall.Exit(7)
	case "daemonize":
		fmt.Println(startDetached("stubborn"))
		linger()
	case "family":
		playFamily()
	case "owner":
		p := must(proc.Start(withHold(role(args[1], args[2:]...), args[0])))
		must(io.Copy(os.Stdout, p.Stdout))
	case "late-owner":
		fmt.Println(os.Getpid())
		must(io.Copy(io.Discard, os.Stdin))
		p := must(proc.Start(proc.Shell("echo started")))
		must(io.Copy(os.Stdout, p.Stdout))
	default:
		panic("unknown role " + name)
	}
}

// playFamily leaves a detached orphan that ignores SIGTERM and holds standard error. It prints its parent's pid,
// its own and the orphan's, and exits when its input ends.
func playFamily() {
	signal.Ignore(syscall.SIGTERM)
	middle := command("daemonize")
	middle.Stderr = os.Stderr
	pipe := must(middle.StdoutPipe())
	check(middle.Start())
	orphan := must(readPIDs(pipe))[0]
	letSupervisorNotice()
	check(middle.Process.Kill())
	_ = middle.Wait() // killed
	fmt.Println(os.Getppid(), os.Getpid(), orphan)
	if n, _ := io.Copy(io.Discard, os.Stdin); n == 0 {
		linger() // the input ended with its owner, and exiting would do the supervisor's work for it
	}
}

func startDetached(name string) int {
	cmd := command(name)
	cmd.SysProcAttr = detached()
	cmd.Stderr = os.Stderr
	pipe := must(cmd.StdoutPipe())
	check(cmd.Start())
	return must(readPIDs(pipe))[0]
}

// hog takes memory at a pace that polling can follow, and ends by itself at 400 MiB.
func hog() {
	var kept []string
	pace := time.NewTicker(20 * time.Millisecond)
	for range 100 {
		kept = append(kept, strings.Repeat("x", 4<<20))
		<-pace.C
	}
	runtime.KeepAlive(kept)
}

// linger outlasts any test, but not by long if containment is broken.
func linger() { time.Sleep(5 * time.Minute) }

func role(name string, args ...string) proc.Spec {
	spec := proc.Spec{Path: must(os.Executable()), Args: append([]string{roleFlag, name}, args...)}
	if root, ok := os.LookupEnv("SYSTEMROOT"); ok {
		spec.Env = []string{"SYSTEMROOT=" + root}
	}
	return spec
}

func withHold(spec proc.Spec, hold string) proc.Spec {
	spec.Hold = hold
	return spec
}

// command plays a role without containment.
func command(name string, args ...string) *exec.Cmd {
	spec := role(name, args...)
	return exec.Command(spec.Path, spec.Args...)
}

func readPIDs(source io.Reader) ([]int, error) {
	line, err := bufio.NewReader(source).ReadString('\n')
	var pids []int
	for field := range strings.FieldsSeq(line) {
		pids = append(pids, must(strconv.Atoi(field)))
	}
	return pids, err
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
