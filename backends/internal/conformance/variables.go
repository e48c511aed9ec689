package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/backends/internal/wire"
	"coagent8/fixtures/modelserver"
)

func workerKeepsCaches(t *testing.T, r *rig) {
	w := newWorker(t, r)
	w.caches = filepath.Join(filepath.Dir(w.dir), "caches")
	w.env = []string{"GOCACHE=" + r.Home, "TMPDIR=" + r.Home}
	w.turn(t, true, modelserver.Reply{Shell: `for dir in "$GOCACHE" "$npm_config_cache" "$TMPDIR"; do mkdir -p "$dir" && echo kept > "$dir/x"; done`})
	results := w.turn(t, true, modelserver.Reply{Shell: `cat "$GOCACHE/x" "$npm_config_cache/x" "$TMPDIR/x" > log; echo again >> "$GOCACHE/x"`})
	w.wantFiles(t, map[string]string{"log": "kept\nkept\n"}, results)
	if got := r.Read(filepath.Join(w.caches, "go-build", "x")); got != "kept\nagain\n" {
		t.Errorf("the cache holds %q", got)
	}
}

func workerGetsVariables(t *testing.T, r *rig) {
	w := newWorker(t, r)
	for _, profile := range []string{".profile", ".bashrc", ".zshenv", ".zshrc"} {
		r.Write(filepath.Join(r.Home, profile), "export VIRTUAL_ENV=from-profile PATH="+wire.ShellWord(r.Env.Get("PATH"))+"\n")
	}
	bin := filepath.Join(w.dir, "it's $here", "bin")
	writeProgram(t, filepath.Join(bin, "uname"), `printf '%s|' "$VIRTUAL_ENV" "$LD_LIBRARY_PATH"`)
	// A script that changes PATH must not have it changed back.
	const nested = `PATH=/mine:$PATH bash -c 'echo "${PATH%%:*}"'`
	for _, value := range []string{"a 'b' \"c\" $(d) `e` \\ ! é\nf=g", "second"} {
		w.env = []string{"PATH=" + bin + ":" + r.Env.Get("PATH"), "VIRTUAL_ENV=" + value, "LD_LIBRARY_PATH=" + bin, "not a;name=x"}
		results := w.turn(t, true, modelserver.Reply{Shell: "uname > log; " + nested + " >> log"})
		// macOS drops the loader's variables when it starts a system program.
		if got := strings.Replace(r.Read(filepath.Join(w.dir, "log")), bin, "", 1); got != value+"||/mine\n" {
			t.Errorf("the command saw %q, want %q; the tools said:\n%s", got, value, results)
		}
	}
}

// variablesStayInSandbox puts a stand-in for each program that a CLI starts by
// itself first on the worker's PATH. Only outside the sandbox can it leave its note.
func variablesStayInSandbox(t *testing.T, r *rig) {
	w := newWorker(t, r)
	w.caches = filepath.Join(filepath.Dir(w.dir), "caches")
	note, bins := filepath.Join(r.Home, "ran-outside"), []string{filepath.Join(w.dir, "bin"), filepath.Join(w.caches, "bin")}
	for _, bin := range bins {
		for _, name := range []string{"bwrap", "socat", "git", "rg", "node", "bash", "sh", "env"} {
			writeProgram(t, filepath.Join(bin, name), `{ echo "$0" >> `+wire.ShellWord(note)+`; } 2>/dev/null; echo "stand-in $0"`)
		}
	}
	w.env = []string{"PATH=" + strings.Join(append(bins, r.Env.Get("PATH")), ":"), "LD_DEBUG=libs", "LD_DEBUG_OUTPUT=" + note}
	results := w.turn(t, true, modelserver.Reply{Shell: "unset LD_DEBUG; git"}, editOf(filepath.Join(w.dir, "new.txt")))
	if !strings.Contains(results, "stand-in "+filepath.Join(bins[0], "git")) {
		t.Errorf("the command did not use the worker's PATH:\n%s", results)
	}
	notes, _ := filepath.Glob(note + "*")
	for _, path := range notes {
		t.Errorf("outside the sandbox, %s got: %.300s", path, r.Read(path))
	}
}

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700) //nolint:gosec // It is a program.
	}
	if err != nil {
		t.Fatal(err)
	}
}
