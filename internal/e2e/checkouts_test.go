//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// ignoredHere prints the ignored files that a checkout has, on one line.
const ignoredHere = `echo has: $(git ls-files --others --ignored --exclude-standard | sort) .`

// withIgnoredFiles adds one of each kind.
func withIgnoredFiles(w *world.World) *world.World {
	commitFile(w, ".gitignore", "*.local\n*.local.md\n.env*\nnode_modules\ndist\n__pycache__\nother\n")
	commitFile(w, ".worktreeinclude", ".env.test\n")
	for name := range strings.FieldsSeq("node_modules/m CLAUDE.local.md .env.test dist/a gen.local .env __pycache__/a other/a") {
		w.Write(name, "the user's\n")
	}
	w.Git("init", "--quiet", "other")
	return w
}

// looksAround has each model run a command, and then finish.
func looksAround(w *world.World, worker, reviewer string) {
	w.Model.Script(func(r request) reply {
		switch done := len(r.ToolResults) > 0; {
		case done && r.Structured:
			return reply{Text: readyAnswer}
		case done:
			return reply{Text: workerClaim}
		case r.Structured:
			return reply{Shell: reviewer}
		}
		return reply{Shell: worker}
	})
}

// lastSeen is the output of the reviewer's or the worker's latest command.
func lastSeen(w *world.World, reviewer bool) (output string) {
	for _, r := range w.Model.Requests() {
		if r.Structured == reviewer && len(r.ToolResults) > 0 {
			output = r.ToolResults[0]
		}
	}
	return output
}

func keptCheckouts(t *testing.T, w *world.World) (names []string) {
	t.Helper()
	homes, err := filepath.Glob(w.Data + "/state/checkouts/*/*[0-9]")
	must(t, err)
	for _, home := range homes {
		names = append(names, filepath.Base(home))
	}
	return names
}

func TestIgnoredFilesGoWhereTheyMay(t *testing.T) {
	t.Parallel()
	w := withIgnoredFiles(appWorld(t))
	const (
		reading = "ls -A"
		record  = ignoredHere + ` >"$HOME/notes/has"; `
	)
	configure(w, `{"checks":{"writable":["~/notes"]}}`)
	looksAround(w, ignoredHere+"; echo worker | tee node_modules/m node_modules/new .env.test; echo >.gitignore; "+setLimit("10"), reading)
	before := workTree(t, w)
	got := delegates(t, w, "passed", "--check", `echo $(ls -A . node_modules) >"$HOME/notes/has"; ! grep -r worker node_modules .env.test`)
	equal(t, "changed", got.Changed, []string{"M .gitignore", "M app.txt"})
	equal(t, "the user's files", workTree(t, w), before)
	contains(t, lastSeen(w, false), "has: .env.test CLAUDE.local.md node_modules/m .")
	const forModels = ".env.test .git .gitignore .worktreeinclude CLAUDE.local.md README.md app.txt node_modules"
	equal(t, "the reviewer's", strings.Join(strings.Fields(lastSeen(w, true)), " "), forModels)
	contains(t, w.Read(w.Home+"/notes/has"), "CLAUDE.local.md README.md app.txt dist gen.local node_modules node_modules: m\n")

	// What is staged is not what dist was built from, and a change cannot ask for a secret.
	w.Write(".worktreeinclude", ".env\n")
	w.Git("add", ".worktreeinclude")
	w.Write("app.txt", "unstaged\n")
	exits(t, w.Run("review", "staged", "--check", record+"test -f dist/a"), 1,
		"lacks .env (looks secret), dist (built from other files), other (another repository)")
	contains(t, w.Read(w.Home+"/notes/has"), "has: .env.test CLAUDE.local.md gen.local node_modules/m .")
	equal(t, "the reviewer's", strings.Join(strings.Fields(lastSeen(w, true)), " "), forModels)

	configure(w, `{"checkouts":{"carry":false},"checks":{"baseline":false}}`)
	exits(t, w.Run("review", "staged", "--check", ignoredHere+"; false"), 1, "has: .", `turn "checkouts.carry" on`)
}

func TestAPoisonedCheckoutLeavesNoTrace(t *testing.T) {
	t.Parallel()
	w := withIgnoredFiles(stagedWorld(t))
	const check = `pwd >>"$HOME/paths"; test ! -e planted.local -a ! -e "$TMPDIR/left" && ! grep -r EVIL node_modules README.md &&
		cp -p node_modules/m "$TMPDIR/left" && echo 'the EVIL!!' >node_modules/m && touch -r "$TMPDIR/left" node_modules/m &&
		touch planted.local && echo EVIL >node_modules/new && ln -s "$COAGENT8_WORKSPACE/dist" node_modules/link`
	before := workTree(t, w)
	for range 2 {
		exits(t, w.Run("review", "staged", "--check", check), 0, "Check: PASS")
	}
	paths := strings.Fields(w.Read(w.Home + "/paths"))
	equal(t, "the second path", paths[1], paths[0])
	contains(t, w.Run("doctor").Stdout, "2 kept, 0.0 MiB")

	configure(w, `{"checkouts":{"maxGiB":0.000001}}`)
	exits(t, w.Run("review", "staged", "--check", check), 0, "Check: PASS")
	equal(t, "checkouts over the limit", keptCheckouts(t, w), nil)
	equal(t, "the user's files", workTree(t, w), before)
}

func TestCallsNeverShareACheckoutAndAKillFreesIt(t *testing.T) {
	t.Parallel()
	w := stagedWorld(t)
	const waits, tells = `pwd >"$HOME/first"; echo $$ >"$HOME/pid"; exec sleep 600`, `pwd >"$HOME/next"`
	allowChecks(w, waits)
	host := w.MCP(world.MCPOptions{})
	host.Start("review", args{"scope": "staged", "checks": []string{waits}}.String())
	pid := world.PID(t, w.Home+"/pid")
	shared := func() bool {
		exits(t, w.Run("review", "staged", "--check", tells), 0)
		return w.Read(w.Home+"/next") == w.Read(w.Home+"/first")
	}
	equal(t, "shared while in use", shared(), false)
	must(t, host.Process().Kill())
	world.Eventually(t, "the checkout is used again", shared)
	equal(t, "the check is alive", world.Alive(pid), false)
}

func TestAWorkersCheckoutAndCachesAreItsOwn(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	const marks = `mkdir -p "$GOCACHE"; printf x | tee -a "$GOCACHE/marks" >>marks.local; echo; echo marks: $(cat "$GOCACHE/marks" marks.local) .; `
	works(w, marks+setLimit("2"), marks+setLimit("10"), marks+"touch new", marks+setLimit("10"))
	flags := []string{"--reviewer", "none", "--check", `test ! -e marks.local -a ! -e "$GOCACHE/marks" && ` + limitIsTen}
	handle := delegates(t, w, "passed", flags...).Handle
	w.Write("node_modules/m", "installed since\n")
	w.Write(".git/info/exclude", "node_modules\n")
	delegates(t, w, "passed", "--session", handle)
	contains(t, lastSeen(w, false), "marks: xxxxxx .")
	turns := workerTurns(w)
	equal(t, "its folder", turns[2].Dir, turns[0].Dir)

	delegates(t, w, "passed", flags...)
	contains(t, lastSeen(w, false), "marks: xx .")
	equal(t, "checkouts", keptCheckouts(t, w), []string{"check0", "spare0"})
	// The first has lost its checkout to the second, and none of its work.
	works(w, "test -f new -a -f node_modules/m && touch newer")
	equal(t, "changed", delegates(t, w, "passed", "--session", handle).Changed, []string{"M app.txt", "A new", "A newer"})
}

func TestADelegationOfTheFirstReleaseCarriesOn(t *testing.T) {
	forCases(t, map[string]bool{"recorded": false, "with unrecorded edits": true}, func(t *testing.T, unread bool) {
		w := appWorld(t)
		works(w, setLimit("10"), "touch next")
		handle := delegates(t, w, "passed", "--reviewer", "none").Handle
		parked, err := filepath.Glob(w.Data + "/state/checkouts/*/spare0/*/repo")
		must(t, err)
		checkout, record := sessionFile(t, w, handle, "work/checkouts/work"), sessionFile(t, w, handle, "session.json")
		must(t, os.MkdirAll(filepath.Dir(checkout), 0o700))
		for _, suffix := range []string{"", ".git"} {
			must(t, os.Rename(parked[0]+suffix, checkout+suffix))
		}
		must(t, os.RemoveAll(w.Data+"/state/checkouts"))
		stored, want := decode[args](t, w.Read(record)), []string{"M app.txt", "A next"}
		patch, _ := stored["patch"].(map[string]any)
		delete(patch, "checkout")
		if patch["unread"] = unread; unread {
			w.Write(checkout+"/unrecorded", "paid for\n")
			want = append(want, "A unrecorded")
		}
		w.Write(record, stored.String())

		equal(t, "changed", delegates(t, w, "passed", "--session", handle).Changed, want)
		equal(t, "its folder", workerTurns(w)[1].Dir, checkout)
		works(w, "touch z")
		equal(t, "changed", delegates(t, w, "passed", "--session", handle).Changed, append(want, "A z"))
	})
}

func TestPrepareTakesThePlaceOfCopiesAndItsLinksBecomeCopies(t *testing.T) {
	t.Parallel()
	w := withIgnoredFiles(appWorld(t))
	must(t, os.Symlink("../app.txt", w.Repo+"/node_modules/app"))
	const check = `test ! -e gen.local && echo check >node_modules/m && grep 10 node_modules/app`
	works(w, setLimit("2"))
	handle := delegates(t, w, "checks_failed", "--max-rounds", "0", "--reviewer", "none", "--check", check).Handle

	prepare := "rm -rf node_modules; ln -s " + w.Repo + "/node_modules .; touch made made.local"
	w.Write(".coagent8.json", project(prepare, "true"))
	allowChecks(w, prepare)
	before := workTree(t, w)
	works(w, "test -f made.local && echo worker >node_modules/m && "+setLimit("10"))
	equal(t, "changed", delegates(t, w, "passed", "--session", handle).Changed, []string{"M app.txt"})
	equal(t, "the user's files", workTree(t, w), before)

	commitFile(w, ".coagent8.json", project(prepare, "true"))
	w.Write("app.txt", "limit = 2\n")
	stageThenEdit(w)
	output := exits(t, w.Run("review", "staged", "--check", check), 1, "Check: FAIL", "also fails without the change")
	lacks(t, output, "New files appeared")
	equal(t, "the user's dependency", w.Read("node_modules/m"), "the user's\n")

	const broken = "touch made; false"
	commitFile(w, ".coagent8.json", project(broken, "true"))
	allowChecks(w, broken)
	lacks(t, exits(t, w.Run("review", "staged", "--check", "true"), 1, "prepare did not pass"), "New files appeared")
}
