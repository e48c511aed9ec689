//go:build !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestDelegateChecksSeeNoIgnoredFileOfTheWorkers(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("2")+"; touch pass.local")
	got := delegates(t, w, "checks_failed", "--max-rounds", "0", "--check", "test -f pass.local")
	equal(t, "changed", got.Changed, []string{"M app.txt"})
}

func TestDelegateChecksAreFixedAtTheStart(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	commitFile(w, ".coagent8.json", project("", limitIsTen))
	allowChecks(w, limitIsTen, "true")
	works(w, "echo '"+project("", "true")+"' > .coagent8.json", setLimit("3"), setLimit("4"))
	got := delegates(t, w, "checks_failed", "--max-rounds", "1")
	equal(t, "check", got.Checks[0].Command, limitIsTen)
	got = delegates(t, w, "checks_failed", "--max-rounds", "0", "--session", got.Handle)
	equal(t, "check of the next call", got.Checks[0].Command, limitIsTen)
}

func TestWhatChecksWriteReachesNobody(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	const messy = "test ! -e litter && test ! -e litter.local && touch litter litter.local && echo spoiled >> README.md"
	works(w, setLimit("2"), "test -e litter || "+setLimit("10"))
	got := delegates(t, w, "passed", "--check", messy, "--check", limitIsTen)
	equal(t, "changed", got.Changed, []string{"M app.txt"})
	lacks(t, patchOf(t, w, got.Handle)+reviewTurns(w)[0].Prompt, "litter", "spoiled")
	equal(t, "scratch folders", scratchFolders(t, w), nil)
}

func TestDelegatePreparesForTheWorkerAndTheChecks(t *testing.T) {
	t.Parallel()
	const prepare, check = `cp "$COAGENT8_WORKSPACE/deps.local" . && echo stamp >> README.md`, "grep -x genuine deps.local"
	w := appWorld(t)
	w.Write("deps.local", "genuine\n")
	commitFile(w, ".coagent8.json", project(prepare, check))
	allowChecks(w, check)
	exits(t, w.Run("delegate", theTask), 3, "Error [POLICY_DENIED]", "deps.local")

	allowChecks(w, prepare, check)
	works(w, "cat deps.local; echo forged > deps.local; "+setLimit("10"))
	equal(t, "changed", delegates(t, w, "passed").Changed, []string{"M app.txt"})
	contains(t, w.Model.Requests()[1].ToolResults[0], "genuine")
}

func TestFailedPrepareCostsNoTurn(t *testing.T) {
	t.Parallel()
	const prepare = "echo no-registry; exit 4"
	w := appWorld(t)
	commitFile(w, ".coagent8.json", project(prepare, "true"))
	allowChecks(w, prepare, "true")
	contains(t, delegates(t, w, "failed").Checks[0].Output, "no-registry")
	modelCalls(t, w, 0)
}

func TestDelegateTestsAGoModule(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.ShareGoCache()
	w.Write("go.mod", "module limit\n\ngo 1.21\n")
	w.Write("limit.go", "package limit\n\nconst Most = 1\n")
	w.Write("limit_test.go", `package limit

import "testing"

func TestMost(t *testing.T) {
	if t.TempDir(); Most != 10 {
		t.Fatal("Most is", Most)
	}
}
`)
	works(w, `printf 'package limit\n\nconst Most = 9\n' > limit.go`, `printf 'package limit\n\nconst Most = 10\n' > limit.go`)
	got := delegates(t, w, "passed", "--check", "go test ./...")
	contains(t, workerTurns(w)[1].Prompt, "Most is 9")
	equal(t, "changed", got.Changed, []string{"M limit.go"})
	equal(t, "confined", got.Checks[0].Confined, canConfine())
}

func TestCheckLineTellsTheTruthAboutConfinement(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	configure(w, args{"checks": args{"writable": []string{w.Home + "/extra"}}}.String())
	works(w, setLimit("10"))
	output := exits(t, w.Run("delegate", theTask, "--check",
		`touch "$HOME/outside" `+w.Repo+`/inside; mkdir -p "$HOME/extra" && touch "$HOME/extra/file" "$TMPDIR/file" file`), 0, "Check: PASS")
	equal(t, "written to the home folder", present(w.Home+"/outside"), !canConfine())
	equal(t, "written to the repository", present(w.Repo+"/inside"), !canConfine())
	if canConfine() {
		lacks(t, output, "unconfined")
	} else {
		contains(t, output, "unconfined")
	}
}

func TestPrivateCheckoutsWarnOfSubmodules(t *testing.T) {
	t.Parallel()
	const warning = "Warning: Submodules are empty folders"
	w := appWorld(t)
	commitFile(w, ".gitmodules", "[submodule \"lib\"]\n\tpath = lib\n\turl = ../lib\n")
	works(w, setLimit("10"))
	exits(t, w.Run("delegate", theTask), 0, warning)
	w.Write("app.txt", "limit = 2\n")
	stageThenEdit(w)
	exits(t, w.Run("review", "staged"), 0, warning)
	lacks(t, exits(t, w.Run("review"), 0), warning)
}
