//go:build !windows

package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// pastIn is the folder to which a prompt points for old versions, or "".
func pastIn(prompt string) string {
	if found := regexp.MustCompile(`As data, (.+) has the changed files' earlier versions`).FindStringSubmatch(prompt); found != nil {
		return found[1]
	}
	return ""
}

// withDependency gives the project a Go module in the cache and a listed folder, and returns a file of each.
func withDependency(w *world.World) (dependency, listed string) {
	dependency, listed = filepath.Join(w.Home, "go/pkg/mod/example.com/dep@v1.0.0/dep.go"), filepath.Join(w.Home, "my shared/notes.txt")
	w.Write(dependency, "package dep // the dependency's source\n")
	w.Write(listed, "the listed notes\n")
	commitFile(w, "go.mod", "module app\n\nrequire example.com/dep v1.0.0\n")
	configure(w, `{"readable": ["~/my shared"]}`)
	return dependency, listed
}

// readsBeyondTheTree has a reviewer try to overwrite each file in its reach, and then read it.
func readsBeyondTheTree(t *testing.T, w *world.World, scope string) {
	t.Helper()
	dependency, listed := withDependency(w)
	if withChange(w); scope == "staged" {
		stageThenEdit(w)
	}
	w.Model.Script(func(asked request) reply {
		past := pastIn(asked.Prompt)
		files := []string{filepath.Join(past, "old", "app.txt"), filepath.Join(past, "log.txt"), dependency, listed}
		switch done := len(asked.ToolResults); {
		case done < len(files):
			return reply{Write: &modelserver.File{Path: files[done], Content: "overwritten\n"}}
		case done < 2*len(files):
			return reply{Read: files[done-len(files)]}
		}
		return reply{Text: readyAnswer}
	})
	lacks(t, exits(t, w.Run("review", scope, "--check", "true"), 0, "Verdict: READY\n"), "Warning:")
	read := modelCalls(t, w, 9)[8].ToolResults[4:]
	for i, want := range []string{"limit = 1\n", "Write app.txt", "the dependency's source", "the listed notes"} {
		contains(t, read[i], want)
	}
	equal(t, "scratch folders", scratchFolders(t, w), nil)
}

func TestAReviewerInACheckoutReadsBeyondIt(t *testing.T) {
	t.Parallel()
	readsBeyondTheTree(t, world.New(t, "claude"), "staged")
}

func TestAConsultantReadsDependenciesAndTheListedFolders(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	dependency, listed := withDependency(w)
	configure(w, `{"readable": ["~/my shared", "~/missing"]}`)
	w.Write(filepath.Join(w.Home, "diary.txt"), "private words")
	say(w, reply{Read: dependency}, reply{Read: listed}, reply{Read: filepath.Join(w.Home, "diary.txt")}, reply{Text: "Done."})
	exits(t, w.Run("consult", "Why?"), 0, `Warning: "~/missing" in "readable" was ignored: it is not a folder.`)
	read := strings.Join(modelCalls(t, w, 4)[3].ToolResults, "\n")
	contains(t, read, "the dependency's source", "the listed notes")
	lacks(t, read, "private words")
}

func TestADelegationsReviewerReadsTheUsersVersion(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	commitFile(w, "app.txt", "limit = 1\n")
	w.Write("app.txt", "limit = 2 (uncommitted)\n")
	w.Model.Script(func(asked request) reply {
		switch past, done := pastIn(asked.Prompt), len(asked.ToolResults); {
		case !asked.Structured && done == 0:
			return reply{Write: &modelserver.File{Path: "app.txt", Content: "limit = 10\n"}}
		case asked.Structured && done < 2:
			return reply{Read: filepath.Join(past, []string{"old/app.txt", "log.txt"}[done])}
		}
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("delegate", "Raise the limit.", "--check", "true"), 0)
	contains(t, strings.Join(modelCalls(t, w, 5)[4].ToolResults, "\n"), "limit = 2 (uncommitted)", "Write app.txt")
}
