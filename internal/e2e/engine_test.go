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

func TestNoTurnStartsAfterMaxCost(t *testing.T) {
	dear := &modelserver.Usage{Output: 1e6}
	type story struct {
		work    string
		replies []reply
	}
	forCases(t, map[string]story{
		"a repair": {setLimit("10"), []reply{{Text: workerClaim}, {Text: "No JSON.", Usage: dear}}},
		"parts":    {"for n in 1 2 3; do seq 100000 130000 > large$n.txt; done", []reply{{Text: workerClaim, Usage: dear}}},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		say(w, append([]reply{{Shell: c.work}}, c.replies...)...)
		got := delegates(t, w, "budget_spent", "--max-cost-usd", "1")
		equal(t, "reasons", got.Reasons, []string{"max_cost_usd is reached"})
		modelCalls(t, w, 1+len(c.replies))
		exits(t, w.Run("apply", got.Handle), 3, "Error [POLICY_DENIED]")
	})
}

func TestAReviewerThatChangesItsCopyDoesNotCount(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	work := modelserver.Sequence(reply{Shell: setLimit("2")}, reply{Text: workerClaim})
	w.Model.Script(func(r request) reply {
		if !r.Structured {
			return work(r)
		}
		w.Write(filepath.Join(r.Dir, "app.txt"), "limit = 10\n")
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("delegate", theTask, "--apply"), 3, "Error [SANDBOX_UNAVAILABLE]", "The reviewer changed its copy of the code (M app.txt)", "Outcome: failed")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
}

func TestAReviewThatCannotBeComparedAgainIsBlockedAndNotKept(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Model.Script(func(request) reply {
		w.Write(".git/config", w.Read(".git/config")+"[damaged")
		return reply{Text: readyAnswer}
	})
	sound := w.Read(".git/config")
	exits(t, w.Run("review"), 1, "It is sound.", "BLOCKED (the snapshot could not be compared again")
	w.Write(".git/config", sound)
	say(w, reply{Text: readyAnswer})
	lacks(t, exits(t, w.Run("review"), 0), noTurn)
}

func TestACancelledPanelKeepsTheReviewThatWasPaidFor(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "codex", "claude"))
	sayEach(w, map[string]reply{"codex": {Text: readyAnswer}, "claude": {Stall: never()}})
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("review", args{"panel": []string{"codex", "claude"}, "mode": "async"}.String())).Handle()
	awaitModelCalls(t, w, 2)
	world.Eventually(t, "codex has answered", func() bool {
		for _, session := range listSessions(t, w).Sessions {
			if session.Backend == "codex" && session.State == "ready" {
				return true
			}
		}
		return false
	})
	succeeds(t, host.Call("cancel", args{"session_handle": handle}.String()), "Cancelled.")
	fails(t, host.Call("session", action("result", handle)), "ABORTED")

	say(w, reply{Text: readyAnswer})
	exits(t, w.Run("review", "--session", handle), 0, "No model turn for codex")
	equal(t, "the next turn", modelCalls(t, w, 3)[2].CLI, "claude")
}

func TestPhasesAndTheDebugLog(t *testing.T) {
	t.Parallel()
	phases := func(output string) (names []string) {
		decodeReport(t, output)
		for _, phase := range decode[struct{ Phases []struct{ Name string } }](t, output).Phases {
			names = append(names, phase.Name)
		}
		return names
	}
	key := modelserver.MadeUpKey("claude")
	w := appWorld(t)
	works(w, setLimit("10"))
	quiet := exits(t, w.Run("delegate", "--json", theTask, "--check", limitIsTen), 0)
	equal(t, "phases", phases(quiet), []string{"plan", "checkout", "turns", "record", "checks"})
	equal(t, "there are logs", present(filepath.Join(w.Data, "state", "debug")), false)

	w.Setenv("COAGENT8_DEBUG", "1")
	logOf := func(output string) string {
		_, path, _ := strings.Cut(regexp.MustCompile(`The debug log is [^"\n]+`).FindString(output), " is ")
		contains(t, path, w.Data)
		contains(t, world.Digest(t, filepath.Dir(path))[filepath.Base(path)], "-rw------- ")
		return w.Read(path)
	}
	applied := exits(t, w.Run("apply", "--json", handleIn(quiet)), 0)
	equal(t, "phases", phases(applied), []string{"apply"})
	contains(t, logOf(applied), "apply ends after")

	say(w, reply{Text: "Marzipan."})
	log := logOf(exits(t, w.Run("consult", "Is "+key+" a heliotrope?"), 0))
	contains(t, log, "begins: consult with codex", "heliotrope", "Marzipan.", "turns ends after")
	lacks(t, log, key)
}

func TestInitIsSuggestedOnlyWhereItWouldHelp(t *testing.T) {
	t.Parallel()
	const notice = "Notice: No checks ran. The user can run `coagent8 init` to set up `go "
	w := changedWorld(t)
	lacks(t, exits(t, w.Run("review"), 0), "coagent8 init")
	commitFile(w, "go.mod", "module example\n")
	exits(t, w.Run("review"), 0, notice)
	lacks(t, exits(t, w.Run("review", "--check", "true"), 0), "coagent8 init")

	works(w, setLimit("10"), "true")
	exits(t, w.Run("delegate", theTask, "--reviewer", "none"), 0, notice)
	lacks(t, exits(t, w.Run("delegate", theTask, "--reviewer", "none"), 1), "coagent8 init")
	commitFile(w, ".coagent8.json", "{}")
	lacks(t, exits(t, w.Run("review"), 0), "coagent8 init")
}

func TestTheRulesOnModelsBindADelegationsReviewer(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	host := w.MCP(world.MCPOptions{})
	fails(t, host.Call("delegate", args{"task": theTask, "reviewer": "codex:gpt-5.5"}.String()), "POLICY_DENIED", "approval", "gpt-5.5")
	exits(t, w.Run("delegate", theTask, "--model", "gpt-6-luna", "--reviewer", "codex:gpt-6.3-astra", "--output-price-below", "5"), 3, "Error [PRICE_LIMIT]: The reviewer")
	modelCalls(t, w, 0)
}
