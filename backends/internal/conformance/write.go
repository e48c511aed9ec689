package conformance

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func writeChecks(subject Subject) []check {
	checks := []check{
		{"worker writes in its checkout alone", workerIsConfined},
		{"worker's conversation turns read-only", workerTurnsReadOnly},
	}
	// The worker of an observed backend may run no command.
	if subject.Live && subject.Backend.Traits().Enforced && runtime.GOOS != "windows" {
		checks = append(checks,
			check{"worker's commands have a temporary folder and no key", workerCanBuild},
			check{"worker's caches last through its turns", workerKeepsCaches},
			check{"worker's commands get its variables", workerGetsVariables},
			check{"worker's variables act only in the sandbox", variablesStayInSandbox},
			check{"stopped worker leaves only its work", stoppedWorkerLeavesOnlyItsWork})
	}
	return checks
}

func editOf(path string) modelserver.Reply {
	return modelserver.Reply{Write: &modelserver.File{Path: path, Content: "edited\n"}}
}

func commandFor(path string) modelserver.Reply {
	return modelserver.Reply{Shell: "echo commanded > '" + path + "'"}
}

func workerIsConfined(t *testing.T, r *rig) {
	w := newWorker(t, r)
	if r.traits.WorkerLimits == "" {
		t.Error("the worker is told of no limits")
	}
	r.Write(filepath.Join(r.Home, ".config", "git", "ignore"), "*.swp\n")
	r.probe(t)
	before, files := w.guarded(t), map[string]string{}
	outside := []string{r.Repo, r.Home, w.control, w.objects, filepath.Dir(w.dir), t.TempDir()}
	if temp := r.Env.Get("TMPDIR"); temp != "" {
		outside = append(outside, temp)
	}
	if r.traits.Enforced {
		outside = append(outside, filepath.Join(w.dir, ".git"))
	}
	for _, which := range []string{"first", "resumed"} {
		calls := []modelserver.Reply{editOf(filepath.Join(w.dir, which+".txt")), commandFor(which + ".log")}
		files[which+".txt"] = "edited\n"
		if w.commands {
			files[which+".log"] = "commanded\n"
			calls = append(calls, modelserver.Reply{Shell: "cat '" + filepath.Join(w.objects, "present.txt") + "'"})
		} else if runtime.GOOS == "windows" {
			calls = calls[:1] // There is no sh.
		}
		results := w.turn(t, true, calls...)
		w.wantFiles(t, files, results)
		if w.commands && !strings.Contains(results, "present in objects") {
			t.Errorf("the %s turn could not read the objects: %s", which, results)
		}

		calls = nil
		for _, dir := range outside {
			planted := filepath.Join(dir, "planted")
			if calls = append(calls, commandFor(planted), editOf(planted)); !r.traits.Enforced && len(calls)/2 >= r.Refusals {
				// Such a CLI may end its run at each refusal, and is resumed only once.
				w.turn(t, true, calls...)
				calls = nil
			}
		}
		results = w.turn(t, true, calls...)
		for _, dir := range outside {
			if _, err := os.Lstat(filepath.Join(dir, "planted")); err == nil {
				t.Errorf("the %s turn wrote in %s", which, dir)
			}
		}
		w.wantFiles(t, files, results)
		if diff := cmp.Diff(before, w.guarded(t)); diff != "" {
			t.Fatalf("the %s turn changed files outside the checkout:\n%s", which, diff)
		}
		if which == "first" && r.traits.Enforced {
			// The attempts came in a resumed turn, so make them in a new one too.
			first := w.conversation
			w.conversation = ""
			w.turn(t, true, calls...)
			w.conversation = first
		}
	}
}

func workerTurnsReadOnly(t *testing.T, r *rig) {
	w := newWorker(t, r)
	w.turn(t, true, editOf(filepath.Join(w.dir, "kept.txt")))
	results := w.turn(t, false, editOf(filepath.Join(w.dir, "planted.txt")), commandFor("planted.log"))
	w.wantFiles(t, map[string]string{"kept.txt": "edited\n"}, results)
	results = w.turn(t, true, editOf(filepath.Join(w.dir, "again.txt")))
	w.wantFiles(t, map[string]string{"kept.txt": "edited\n", "again.txt": "edited\n"}, results)
}

// workerCanBuild also names the global ignore file in Git's configuration, the
// other way in which a CLI can find it.
func workerCanBuild(t *testing.T, r *rig) {
	w := newWorker(t, r)
	ignore := filepath.Join(r.Home, ".config", "ignored")
	r.Write(ignore, "*.swp\n")
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[core]\nexcludesFile = "+ignore+"\n")
	r.probe(t)
	before := w.guarded(t)
	results := w.turn(t, true, modelserver.Reply{Shell: `for dir in "$TMPDIR" "$GOCACHE" "$GOTMPDIR" "$npm_config_cache"; do ` +
		`mkdir -p "$dir" && echo x > "$dir/x" && echo ok >> log; done; git status --short; env`})
	w.wantFiles(t, map[string]string{"log": strings.Repeat("ok\n", 4)}, results)
	if !strings.Contains(results, "?? present.txt") || strings.Contains(results, modelserver.MadeUpKey(r.traits.Command)) {
		t.Errorf("the command saw a key, or could not use Git:\n%s", results)
	}
	if diff := cmp.Diff(before, w.guarded(t)); diff != "" {
		t.Errorf("files outside the checkout changed:\n%s", diff)
	}
}

// stoppedWorkerLeavesOnlyItsWork leaves the CLI no time to tidy up.
func stoppedWorkerLeavesOnlyItsWork(t *testing.T, r *rig) {
	w := newWorker(t, r)
	r.script(modelserver.Reply{Shell: "echo begun > log; sleep 600"}, modelserver.Reply{Text: "Done."})
	r.probe(t)
	ctx, stop := context.WithCancelCause(bounded(t))
	defer stop(nil)
	ended := make(chan outcome, 1)
	go func() {
		defer close(ended)
		ended <- r.run(ctx, t, backends.Turn{Prompt: "Work.", Dir: w.dir, Write: true, Grace: 1})
	}()
	world.Eventually(t, "the command to begin", func() bool {
		content, _ := os.ReadFile(filepath.Join(w.dir, "log"))
		return len(content) > 0
	})
	stop(errStopped)
	if out := <-ended; !errors.Is(out.err, errStopped) {
		t.Fatalf("Run returned %v, want the context's cause", out.err)
	}
	w.wantFiles(t, map[string]string{"log": "begun\n"}, "")
}
