//go:build live && !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"coagent8/fixtures/pinned"
	"coagent8/fixtures/world"
	"coagent8/internal/text"
)

// The user's own files always give the opposite of the right result, and their build outputs are warm with it.
// So a check that finds any way back to them is wrong.
func TestLiveChecksMatchTheShell(t *testing.T) {
	forCases(t, shellProjects(), func(t *testing.T, p shellProject) {
		for _, fence := range []string{"fenced", "unfenced"} {
			t.Run(fence, func(t *testing.T) {
				u := newShellUser(t, p, fence == "fenced")
				// The second patch meets the checkouts and caches that the first one left.
				u.compare("good patch", wrongSum, rightSum)
				u.compare("bad patch", rightSum, wrongSum)
			})
		}
	})
}

// shellUser has a project, installed and committed.
type shellUser struct {
	shellProject
	t *testing.T
	w *world.World
}

func newShellUser(t *testing.T, p shellProject, fenced bool) shellUser {
	t.Helper()
	w := toolchainWorld(t)
	expand := strings.NewReplacer("$REPO", w.Repo, "$HOME", w.Home, "$PATH", w.Env.Get("PATH")).Replace
	p.check = expand(p.check)
	for name, value := range p.env {
		w.Setenv(name, expand(value))
	}
	for name, content := range p.files {
		w.Write(name, content)
	}
	settings := args{}
	if p.prepare != "" {
		settings["allowedChecks"] = []string{p.prepare}
	}
	if !fenced {
		settings["checks"] = args{"fence": false}
	}
	configure(w, settings.String())
	exits(t, w.Shell(p.install), 0)
	w.Git("add", "--all")
	w.Git("commit", "--quiet", "--message=Add the project")
	return shellUser{p, t, w}
}

// toolchainWorld has the pinned toolchains, set to stay off the network.
func toolchainWorld(t *testing.T) *world.World {
	t.Helper()
	return withToolchains(t, world.New(t, "codex"))
}

func withToolchains(t *testing.T, w *world.World) *world.World {
	t.Helper()
	toolchains, err := pinned.Toolchains()
	must(t, err)
	w.ShareGoCache()
	for _, program := range []string{"cc", "as", "ld"} {
		linkProgram(t, w, program)
	}
	w.Setenv("PATH", w.Env.Get("PATH")+":"+filepath.Join(toolchains, "bin"))
	wheels := filepath.Join(toolchains, "wheels")
	w.Write(w.Home+"/.npmrc", "update-notifier=false\n")
	w.Write(w.Home+"/.config/pip/pip.conf", "[global]\nno-index = true\ndisable-pip-version-check = true\nfind-links = "+wheels+"\n")
	w.Write(w.Home+"/.config/uv/uv.toml", "no-index = true\npython-downloads = 'never'\nfind-links = ["+world.JSON(wheels)+"]\n")
	// The world's own is too long for a socket, unlike a user's.
	temp, err := os.MkdirTemp("/tmp", "")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(temp)) })
	w.Setenv("TMPDIR", temp)
	return w
}

// compare judges the patch that turns one sum into the other in three ways: by delegate, by hand, and by review.
func (u shellUser) compare(patch, from, to string) {
	w := u.w
	u.editAndRun(from)
	w.Git("commit", "--quiet", "--all", "--allow-empty", "--message=Set the sum")
	works(w, "sed 's/"+from+"/"+to+"/' "+u.source+" > edited && mv edited "+u.source)
	delegation := u.call("delegate", theTask, "--max-rounds", "0")

	byHand := u.editAndRun(to)
	w.Git("add", u.source)
	u.editAndRun(from)
	review := u.call("review", "staged")
	w.Git("reset", "--quiet")

	want := shellResult{Changed: []string{"M " + u.source}, Status: "PASS", ExitCode: byHand}
	outcome, verdict := "passed", "READY"
	if byHand != 0 {
		want.Code, want.Status, want.WrongAnswer = 1, "FAIL", true
		outcome, verdict = "checks_failed", "BLOCKED"
	}
	u.expect("delegate, "+patch, delegation, want, outcome)
	u.expect("review staged, "+patch, review, want, verdict)
}

// editAndRun writes a sum in the user's folder, runs the check in their shell, and returns its exit code.
func (u shellUser) editAndRun(sum string) int {
	u.t.Helper()
	path := filepath.Join(u.w.Repo, u.source)
	last, err := os.Stat(path)
	must(u.t, err)
	// Python takes a file of the same size and second for the one that it has compiled.
	world.Eventually(u.t, "the edit has a later second than the last", func() bool {
		u.w.Write(path, strings.Replace(u.files[u.source], rightSum, sum, 1))
		now, err := os.Stat(path)
		return err == nil && now.ModTime().Truncate(time.Second).After(last.ModTime())
	})
	got := u.w.Shell(u.check)
	output := got.Stdout + got.Stderr
	if wrong := sum == wrongSum; (got.Code != 0) != wrong || strings.Contains(output, wrongAnswer) != wrong {
		u.t.Fatalf("By hand, with %s, `%s` exited with %d:\n%s", sum, u.check, got.Code, output)
	}
	return got.Code
}

// call runs coagent8 with the check, and sees that it changes nothing of the user's.
func (u shellUser) call(arguments ...string) world.Output {
	u.t.Helper()
	digests := func() map[string]map[string]string {
		all := map[string]map[string]string{}
		for _, folder := range append([]string{"."}, u.kept...) {
			all[folder] = world.Digest(u.t, filepath.Join(u.w.Repo, folder))
		}
		return all
	}
	before := digests()
	output := u.w.Run(append(arguments, "--json", "--check", u.check)...)
	if diff := cmp.Diff(before, digests()); diff != "" {
		u.t.Errorf("%s changed the user's files (-before +after):\n%s", arguments[0], text.Clip(diff, 2000))
	}
	return output
}

// shellResult is what a call must have in common with the shell.
type shellResult struct {
	Code       int // coagent8's own
	Conclusion string
	Changed    []string
	Status     string
	ExitCode   int
	// WrongAnswer tells the test's own failure from one to build, to import or to pass the fence.
	WrongAnswer bool
	// Doubts are untrue of these projects: each check opens the changed file, and a bad patch's base passes.
	Doubts []string
}

func (u shellUser) expect(what string, output world.Output, want shellResult, conclusion string) {
	u.t.Helper()
	decodeReport(u.t, output.Stdout)
	result := decode[struct {
		Outcome, Verdict string
		Changed          []string
		Checks           []struct {
			Status, Output string
			ExitCode       int `json:"exit_code"`
		}
	}](u.t, output.Stdout)
	got := shellResult{Code: output.Code, Conclusion: result.Outcome, Changed: result.Changed}
	if got.Conclusion == "" {
		got.Conclusion = result.Verdict
	}
	if len(result.Checks) > 0 {
		check := result.Checks[len(result.Checks)-1]
		got.Status, got.ExitCode, got.WrongAnswer = check.Status, check.ExitCode, strings.Contains(check.Output, wrongAnswer)
	}
	for _, doubt := range []string{"No check opened", "also fails without the change"} {
		if strings.Contains(output.Stdout, doubt) {
			got.Doubts = append(got.Doubts, doubt)
		}
	}
	want.Conclusion = conclusion
	if diff := cmp.Diff(want, got); diff != "" {
		u.t.Errorf("%s (-shell +coagent8):\n%s%s", what, diff, text.Clip(output.Stdout, 6000))
	}
}
