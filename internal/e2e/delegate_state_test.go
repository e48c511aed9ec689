//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestACheckCannotMendTheCodeForTheNext(t *testing.T) {
	t.Parallel()
	const prepare, built = "touch deps.local; echo stamp >> .gitignore", "test -f deps.local -a -f built -a -f README.md"
	w := appWorld(t)
	commitFile(w, ".coagent8.json", project(prepare, "true"))
	allowChecks(w, prepare)
	works(w, setLimit("2"))
	flags := []string{"delegate", theTask, "--max-rounds", "0", "--check", setLimit("10") + "; rm README.md; touch built", "--check", built}
	exits(t, w.Run(flags...), 0, "Outcome: passed", "Prepare changed tracked files, which were put back: .gitignore.",
		"It changed tracked files, which were put back: README.md, app.txt")
	exits(t, w.Run(append(flags, "--check", limitIsTen)...), 1, "Outcome: checks_failed", "Check: FAIL "+limitIsTen)
}

func TestALinkToTheWorkersOwnFilePassesNoCheck(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, `echo 'limit = 10' > real.local; ln -sf "$PWD/real.local" app.txt; touch new.txt`)
	got := delegates(t, w, "out_of_scope", "--max-rounds", "0", "--check", limitIsTen)
	exits(t, w.Run("diff", "--json", got.Handle), 0, "The patch lacks app.txt [a link into")
	contains(t, w.Run("diff", got.Handle).Stderr, "Warning: The patch lacks app.txt")
	exits(t, w.Run("apply", "--force", got.Handle), 0, "The patch lacks app.txt [a link into")
	equal(t, "status", w.Git("status", "--short"), "?? new.txt")
}

func TestNewTermsHaveAPassedTreeJudgedAgain(t *testing.T) {
	type story struct{ flag, value, outcome string }
	forCases(t, map[string]story{
		"the same": {"--check", "true", "no_changes"},
		"checks":   {"--check", limitIsTen, "checks_failed"},
		"scope":    {"--scope", "src", "out_of_scope"},
		"reviewer": {"--reviewer", "codex", "review_blocked"},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		script(w, []string{setLimit("2")}, answerWithFinding("P1", "app.txt", 1))
		handle := delegates(t, w, "passed", "--check", "true", "--reviewer", "none").Handle
		delegates(t, w, c.outcome, "--session", handle, "--max-rounds", "0", c.flag, c.value)
		if c.outcome == "no_changes" {
			exits(t, w.Run("apply", handle), 0)
		} else {
			exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
		}
	})
}

func TestAnUnignoredFileIsApplied(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, "echo '!shared.local' >> .gitignore; echo kept | tee shared.local > other.local")
	got := delegates(t, w, "passed", "--apply", "--check", "test -f shared.local")
	equal(t, "changed", got.Changed, []string{"M .gitignore", "A shared.local"})
	equal(t, "shared.local", w.Read("shared.local"), "kept\n")
}

func TestAFollowUpThatUndoesEverythingSaysSo(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"), setLimit("1"), setLimit("10"))
	handle := delegates(t, w, "passed").Handle
	contains(t, strings.Join(delegates(t, w, "no_changes", "--session", handle).Reasons, ""), "undid its earlier changes")
	exits(t, w.Run("apply", handle), 1, "the patch is empty")
	delegates(t, w, "passed", "--session", handle)
}

func TestATurnWithNoUsageIsNotFree(t *testing.T) {
	t.Parallel()
	for name, silent := range map[string]int{"first": 0, "later": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := appWorld(t)
			replies := []reply{{Shell: setLimit("2")}, {Text: workerClaim}, {Shell: setLimit("3")}, {Text: workerClaim}}
			replies[2*silent].Usage, replies[2*silent+1].Usage = &modelserver.Usage{}, &modelserver.Usage{}
			say(w, replies...)
			flags := [][]string{{"--max-rounds", "1"}, {"--max-cost-usd", "1"}}[silent]
			output := exits(t, w.Run(append([]string{"delegate", "--json", theTask, "--check", limitIsTen}, flags...)...), 1)
			got := decodeDelegated(t, output, []string{"checks_failed", "budget_spent"}[silent])
			equal(t, "output tokens", got.Usage.Output, 20)
			equal(t, "cost", decode[struct {
				Usage struct {
					Cost *float64 `json:"list_price_usd"`
				}
			}](t, output).Usage.Cost, nil)
		})
	}
}

// crashAfterPassing has a patch pass, and kills the server once the next turn has
// run a command.
func crashAfterPassing(t *testing.T, command string) (w *world.World, handle string) {
	t.Helper()
	w = appWorld(t)
	say(w, reply{Shell: setLimit("10")}, reply{Text: workerClaim}, reply{Shell: command}, reply{Text: "so far", Stall: never()})
	handle = delegates(t, w, "passed", "--reviewer", "none").Handle
	host := w.MCP(world.MCPOptions{})
	succeeds(t, host.Call("delegate", args{"task": theTask, "session_handle": handle, "mode": "async"}.String()))
	awaitModelCalls(t, w, 4)
	must(t, host.Process().Kill())
	exits(t, w.Run("session", "result", handle), 3, "interrupted")
	return w, handle
}

func TestAGapLeftByACrashUndoesThePass(t *testing.T) {
	t.Parallel()
	w, handle := crashAfterPassing(t, "ln -s ../outside link")
	exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
	exits(t, w.Run("apply", "--force", handle), 0, "The patch lacks link")
}

func TestAPatchOutlivesItsCheckout(t *testing.T) {
	forEach(t, []string{"gone", "could not be read"}, func(t *testing.T, cause string) {
		w, handle := crashAfterPassing(t, setLimit("20"))
		if checkout := workerTurns(w)[0].Dir; cause == "gone" {
			must(t, os.RemoveAll(checkout))
		} else {
			w.Write(checkout+".git/index", "damaged")
		}
		exits(t, w.Run("diff", "--json", handle), 0, "+limit = 10", "last turn", cause)
		exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
		exits(t, w.Run("session", "close", handle), 0, "patch is kept", "last turn")
		exits(t, w.Run("apply", "--force", handle), 0, "last turn")
		equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
	})
}

func TestHalfAnApplyIsRolledBackByWhoeverMayWrite(t *testing.T) {
	forEach(t, []string{"refused apply", "follow-up", "apply"}, func(t *testing.T, next string) {
		w := appWorld(t)
		works(w, setLimit("2"), setLimit("10"), "true")
		other := delegates(t, w, "checks_failed", "--max-rounds", "0", "--check", limitIsTen).Handle

		// The filter holds an apply, once, as it reads back what it wrote.
		pidFile := filepath.Join(w.Home, "filter-pid")
		w.Write(".git/info/attributes", "app.txt filter=held\n")
		w.Git("config", "filter.held.clean", "if test ! -e "+pidFile+" && "+limitIsTen+" >/dev/null; then echo $$ > "+pidFile+"; exec sleep 600; fi; cat")
		host := w.MCP(world.MCPOptions{})
		handle := succeeds(t, host.Call("delegate", args{"task": theTask, "apply": true, "mode": "async"}.String())).Handle()
		world.PID(t, pidFile)
		must(t, host.Process().Kill())
		exits(t, w.Run("session", "result", handle), 3, "interrupted")
		exits(t, w.Run("review"), 0, "may hold part of a patch")
		equal(t, "app.txt after a review", w.Read("app.txt"), "limit = 10\n")

		switch next {
		case "refused apply":
			exits(t, w.Run("apply", other), 3, "Error [POLICY_DENIED]")
		case "follow-up":
			delegates(t, w, "checks_failed", "--max-rounds", "0", "--session", other)
		default:
			exits(t, w.Run("apply", handle), 0, "Changed: M app.txt")
			lacks(t, exits(t, w.Run("review"), 0), "part of a patch")
			return
		}
		equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
	})
}
