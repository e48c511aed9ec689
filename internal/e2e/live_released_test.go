//go:build live && !windows

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// format1Commit is the release that wrote format 1.
const format1Commit = "a6e58054c2502f7aa8421c8a3bc882f28034b6d2"

// released runs the binary of that commit in a world.
type released struct {
	t       *testing.T
	program string
	w       *world.World
}

func buildRelease(t *testing.T) string {
	t.Helper()
	source := t.TempDir()
	build := exec.Command("sh", "-c", `git -C ../.. archive "$1" | tar -x -C "$2" && cd "$2" && go build -trimpath -o coagent8 ./cmd/coagent8`, "sh", format1Commit, source)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the release, which needs a clone that is not shallow: %v\n%s", err, output)
	}
	return filepath.Join(source, "coagent8")
}

func (r released) command(args ...string) *exec.Cmd {
	command := r.w.Command(args...)
	command.Path = r.program
	return command
}

// session returns the handle of what it ran.
func (r released) session(args ...string) string {
	r.t.Helper()
	output, err := r.command(args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return handleIn(string(output))
}

func (r released) killedWhen(what string, now func() bool, args ...string) {
	r.t.Helper()
	command := r.command(args...)
	must(r.t, command.Start())
	defer func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}()
	world.Eventually(r.t, what, now)
}

// halfApplied leaves a patch of many files of which the release has written some.
func (r released) halfApplied() (handle string) {
	r.t.Helper()
	works(r.w, `mkdir made && for n in $(seq 1000 2499); do echo $n > made/$n.txt; done`)
	handle = r.session("delegate", "--reviewer=none", theTask)
	r.killedWhen("the first file is written", func() bool { return present(filepath.Join(r.w.Repo, "made", "1000.txt")) }, "apply", handle)
	equal(r.t, "the last file is written", present(filepath.Join(r.w.Repo, "made", "2499.txt")), false)
	return handle
}

func TestLiveWhatTheReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	program := buildRelease(t)
	for name, play := range map[string]func(*testing.T, *world.World, released){
		"sessions": func(t *testing.T, w *world.World, old released) {
			say(w, reply{Text: "Use jitter."})
			consult := old.session("consult", "Is the backoff right?")
			works(w, setLimit("10"), "echo more > more.txt")
			delegation := old.session("delegate", theTask, "--check", limitIsTen)
			exits(t, w.Run("usage"), 0, "gpt-6.3-astra")
			exits(t, w.Run("session", "result", consult), 0, "Use jitter.")
			equal(t, "advice", strings.Count(exits(t, w.Run("session", "result", delegation), 0, "Outcome: passed"), "Your files are untouched"), 1)
			exits(t, w.Run("apply", delegation), 0, "M app.txt")
			lacks(t, exits(t, w.Run("session", "result", delegation), 0, "is applied"), "Your files are untouched")
			exits(t, w.Run("delegate", "--session", delegation, "More."), 0, "Check: PASS "+limitIsTen, "Changed: A more.txt\n")
		},
		"an apply that was undone": func(t *testing.T, w *world.World, old released) {
			works(w, setLimit("10"))
			handle := old.session("delegate", "--apply", theTask)
			w.Git("restore", ".")
			exits(t, w.Run("apply", handle), 0, "M app.txt")
		},
		"edits of a killed turn": func(t *testing.T, w *world.World, old released) {
			works(w, setLimit("10")+`; touch "$HOME/begun"; sleep 600`, "echo more > more.txt")
			old.killedWhen("the worker has edited", func() bool { return present(filepath.Join(w.Home, "begun")) }, "delegate", theTask)
			handle := handleIn(exits(t, w.Run("session", "list"), 0))
			exits(t, w.Run("delegate", "--session", handle, "Go on."), 0, "M app.txt", "A more.txt")
		},
		"an unfinished apply": func(t *testing.T, w *world.World, old released) {
			exits(t, w.Run("apply", old.halfApplied()), 0, "has been rolled back", "is applied")
			made, err := os.ReadDir(filepath.Join(w.Repo, "made"))
			must(t, err)
			equal(t, "files", len(made), 1500)
		},
		"an unfinished apply that was committed": func(t *testing.T, w *world.World, old released) {
			old.halfApplied()
			w.Git("add", "made/*.txt")
			w.Git("commit", "--quiet", "--message=Keep these")
			works(w, setLimit("10"))
			exits(t, w.Run("delegate", theTask), 0, "nothing was rolled back", "made/1000.txt")
			equal(t, "changes to what was committed", w.Git("diff", "--name-only"), "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := appWorld(t)
			play(t, w, released{t, program, w})
		})
	}
}
