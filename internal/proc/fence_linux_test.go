package proc_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"coagent8/internal/proc"
)

func shellIn(dir, script string) proc.Spec {
	spec := proc.Shell(script)
	spec.Dir, spec.MergeStderr = dir, true
	spec.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	return spec
}

// home makes a folder with a user's repository and a checkout, and runs script in it.
func home(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	wantOutput(t, shellIn(dir, `set -e; mkdir -p repo/src repo/docs checkout/a checkout/b
		for f in repo/src/changed repo/src/same repo/docs/page repo/top; do echo text >$f; done; `+script), "")
	return dir
}

func wantOutput(t *testing.T, spec proc.Spec, want string) {
	t.Helper()
	if output := run(t, spec, proc.RunOptions{}); strings.TrimSpace(string(output.Stdout)) != want || output.Exit.Code != 0 {
		t.Errorf("got %q (%v), want %q", output.Stdout, output.Exit, want)
	}
}

// readable is a script that prints those of the files that it can read.
func readable(files string) string {
	return `for f in ` + files + `; do if cat "$f" >/dev/null 2>&1; then printf '%s ' "$f"; fi; done; `
}

func TestTheFenceClosesOnlyItsFiles(t *testing.T) {
	t.Parallel()
	dir := home(t, `cp /bin/true repo/tool; cp /bin/true repo/other
		ln -s repo alias; ln -s src repo/lib; ln -s changed repo/src/soft; ln repo/src/changed repo/src/hard
		ln -s same repo/src/fine; ln -s missing repo/broken; mkfifo repo/pipe`)
	for name, writable := range map[string][]string{"alone": nil, "with limited writes": {dir + "/checkout", "/dev/null"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := shellIn(dir, readable("repo/src/* repo/lib/changed alias/src/changed alias/top repo/docs/page")+`
				repo/tool 2>/dev/null || repo/other && ls repo/docs
				cd checkout; echo moved >a/$$; mv a/$$ b/$$; ln b/$$ a/$$; cat a/$$
				ln ../repo/top a/top$$ 2>/dev/null && echo linked
				if ln ../repo/src/changed a/changed 2>/dev/null || ../repo/tool 2>/dev/null; then echo open; fi`)
			spec.Writable = writable
			spec.Unreadable = []string{dir + "/alias/src/changed", dir + "/repo/tool", dir + "/repo/gone/file", dir + "/repo/src/fine", dir + "/repo/docs"}
			want := "repo/src/fine repo/src/same alias/top repo/docs/page page\nmoved"
			if writable == nil {
				want += "\nlinked"
			}
			wantOutput(t, spec, want)
		})
	}
}

func TestTheFenceTakesMoreNamesThanArgumentsCould(t *testing.T) {
	t.Parallel()
	dir := home(t, "")
	deep := filepath.Join(dir, "repo", strings.Repeat(strings.Repeat("d", 250)+"/", 12))
	check(os.MkdirAll(deep, 0o700))
	spec := shellIn(deep, `find . -type f -exec cat {} + 2>/dev/null; cat "$HOME/repo/top"`)
	for i := range 2500 {
		path := fmt.Sprintf("%s/%d \n\xff'*", deep, i)
		check(os.WriteFile(path, []byte("fenced"), 0o600))
		spec.Unreadable = append(spec.Unreadable, path)
	}
	spec.Env = append(spec.Env, "HOME="+dir)
	wantOutput(t, spec, "text")
}

func TestAProjectsCachesWorkInAFencedHome(t *testing.T) {
	t.Parallel()
	dir := home(t, "touch checkout/package.json")
	spec := shellIn(dir, `cd; for d in .cache .npm; do mkdir -p $d/new; echo $d >$d/new/f; cat $d/new/f; done; test ! -e go`)
	spec.Dir, spec.Unreadable = dir+"/checkout", []string{dir + "/repo/top"}
	wantOutput(t, spec, ".cache\n.npm")
}

func TestAFenceAroundNothingLimitsNothing(t *testing.T) {
	t.Parallel()
	dir := home(t, "")
	spec := shellIn(dir, "echo new >repo/added; cat repo/added")
	spec.Unreadable = []string{dir + "/repo/added"}
	wantOutput(t, spec, "new")
}

func TestTheFenceHoldsBelowAFolderThatCannotBeListed(t *testing.T) {
	t.Parallel()
	dir := home(t, "mkdir tools; echo text >tools/data; echo text >checkout/file; chmod 300 .")
	t.Cleanup(func() { check(os.Chmod(dir, 0o700)) })
	// Root could list it. The thread ends with this test, and its children inherit the loss.
	runtime.LockOSThread()
	if os.Geteuid() == 0 {
		check(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0))
		check(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_READ_SEARCH, 0, 0, 0))
	}
	spec := shellIn(dir+"/checkout", "ls .. 2>/dev/null; "+readable("file ../tools/data ../repo/top ../repo/src/changed"))
	spec.Env = append(spec.Env, "TOOLS=/missing:"+dir+"/tools")
	spec.Unreadable = []string{dir + "/repo/src/changed"}
	wantOutput(t, spec, "file ../tools/data ../repo/top")
}

func TestTheFenceRefusesAPathThatItCannotPlace(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"src/a.py", "/a\x00/b"} {
		if _, err := proc.Start(proc.Spec{Path: "/bin/true", Unreadable: []string{path}}); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}
