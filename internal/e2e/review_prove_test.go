//go:build !windows

package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const (
	provesLimit = `echo 'grep -qx "limit = 10" app.txt || { echo COAGENT8_"REPRODUCED" $(cat app.txt); seq 5000; exit 1; }' > tests/ten.sh; echo 'limit = 10' > app.txt`
	clearsLimit = `echo 'test -s app.txt' > tests/full.sh`
)

var findingID = regexp.MustCompile(`Id: ([0-9a-f]{8})`)

func claims(problems ...string) []args {
	findings := []args{}
	for _, problem := range problems {
		findings = append(findings, args{"severity": "P2", "file": "app.txt", "line": 1, "problem": problem, "evidence": "e", "fix": "f"})
	}
	return findings
}

// provingWorld has a reviewer with these claims, who withdraws what it is asked to if it yields.
// A prover goes by its finding's problem.
func provingWorld(t *testing.T, yields bool, findings, suspicions []args) *world.World {
	t.Helper()
	w := withApp(world.New(t, "codex", "claude"))
	commitFile(w, "tests/limit.sh", "grep -q 'limit = 1' app.txt\n")
	w.Write("app.txt", "limit = 11\n")
	w.Model.Script(func(r request) reply {
		says := func(word string) bool { return strings.Contains(r.Prompt, word) }
		switch {
		case r.Structured && says(`"withdrawn"`) && yields:
			return reply{Text: args{"withdrawn": []args{{"id": findingID.FindStringSubmatch(r.Prompt)[1], "reason": "I misread."}}}.String()}
		case r.Structured && says(`"withdrawn"`):
			return reply{Text: `{"withdrawn": []}`}
		case r.Structured:
			verdict := map[bool]string{true: "BLOCKED", false: "READY"}[len(findings) > 0]
			return reply{Text: args{"coverage": "COMPLETE", "verdict": verdict, "summary": "Read.", "findings": findings, "suspicions": suspicions}.String()}
		case len(r.ToolResults) > 0 || says("BOAST"):
			return reply{Text: "The finding is wrong. COAGENT8_REPRODUCED"}
		case says("LIMITED"):
			return reply{UsageLimit: true}
		case says("HANGS"):
			<-r.Gone
		case says("BREAKS"), says("MUTE"):
			limit := map[bool]string{true: "10", false: "12"}[says("MUTE")]
			return reply{Shell: `echo 'grep -qx "limit = 10" app.txt || { echo saw $(cat app.txt); exit 1; }' > tests/ten.sh; echo 'limit = ` + limit + `' > app.txt`}
		case strings.Contains(r.Transcript, "BREAKS"):
			return reply{Text: "I see no way."}
		case says("REAL"):
			return reply{Shell: provesLimit}
		}
		return reply{Shell: clearsLimit}
	})
	return w
}

// proveWith has Claude Code review, so that the prover is Codex, which has a shell.
func proveWith(w *world.World, flags ...string) world.Output {
	if !slices.Contains(flags, "--panel") {
		flags = append(flags, "--backend", "claude")
	}
	return w.Run(append([]string{"review", "--prove", "--check", runTests}, flags...)...)
}

func patchIn(output string) string {
	_, rest, _ := strings.Cut(output, " patch=")
	return strings.Fields(rest)[0]
}

func TestAReproducedSuspicionBlocksAndItsPatchApplies(t *testing.T) {
	t.Parallel()
	w := provingWorld(t, true, claims(), claims("REAL", "BOAST"))
	exits(t, proveWith(w, "--dry-run"), 0, "with codex", "at most 13 turns")
	before := workTree(t, w)
	output := exits(t, proveWith(w), 1, "Verdict: BLOCKED (1 P2 finding; 1 suspicion unproved)", "(suspicion) (reproduced)", "COAGENT8_REPRODUCED limit = 11", "Proof: unproved")
	equal(t, "the user's files", workTree(t, w), before)
	equal(t, "the prover", workerTurns(w)[0].CLI, "codex")
	turns := len(w.Model.Requests())
	exits(t, proveWith(w, "--json"), 1, `"patch": "`+patchIn(output), "No model turn")
	exits(t, w.Run("review", "--session", handleIn(output)), 1, "(reproduced)", "apply it with `coagent8 apply "+patchIn(output))
	modelCalls(t, w, turns)
	exits(t, w.Run("apply", patchIn(output)), 0)
	equal(t, "the fix", w.Read("app.txt"), "limit = 10\n")
}

func TestOnlyItsReviewerWithdrawsAFinding(t *testing.T) {
	type story struct {
		yields        bool
		problem, want string
		code          int
		flags         []string
	}
	forCases(t, map[string]story{
		"it yields":       {true, "MISTAKEN", "Verdict: READY (1 finding withdrawn)", 0, nil},
		"a panel yields":  {true, "MISTAKEN", "Proof: withdrawn", 0, []string{"--panel", "claude,codex"}},
		"it stands by it": {false, "MISTAKEN", "did not withdraw", 1, nil},
		"a prover's word": {true, "BOAST", "Proof: unproved", 1, nil},
		"no money left":   {true, "REAL", "max_cost_usd is reached", 1, []string{"--max-cost-usd", "0.0000001"}},
		"no check passes": {true, "REAL", "Notice: No prover started", 1, []string{"--check", "false"}},
	}, func(t *testing.T, c story) {
		w := provingWorld(t, c.yields, claims(c.problem), claims())
		if strings.HasPrefix(c.want, "Notice") {
			w.Write("app.txt", "limit = 2\n")
		}
		output := exits(t, proveWith(w, c.flags...), c.code, c.want)
		if c.code == 0 {
			lacks(t, exits(t, w.Run("delegate", "--json", "--from", handleIn(output)), 2, "no open finding"), "MISTAKEN")
		}
	})
}

func TestAProverThatFailsCostsOnlyItsOwnProof(t *testing.T) {
	t.Parallel()
	w := provingWorld(t, true, claims("REAL", "HANGS", "LIMITED"), claims())
	output := exits(t, proveWith(w, "--timeout", "30s"), 1, "Verdict: BLOCKED (3 P2 findings)", "1 reproduced, 2 unproved", "did not finish: TIMEOUT")
	lacks(t, output, "timeout_ms")
	contains(t, patchOf(t, w, patchIn(output)), "+limit = 10")
}

func TestProversAreApprovedFirstAndStopWithTheirReview(t *testing.T) {
	t.Parallel()
	w := provingWorld(t, true, claims("HANGS"), claims())
	commitFile(w, ".coagent8.json", `{"checks": ["true"], "prepare": "echo prepared"}`)
	w.Write("app.txt", "limit = 12\n")
	configure(w, `{"allowedChecks": ["true"]}`)
	exits(t, w.Run("review", "--prove"), 3, "POLICY_DENIED", "echo prepared")
	modelCalls(t, w, 0)

	configure(w, `{"allowedChecks": ["true", "echo prepared"]}`)
	handle := w.MCP(world.MCPOptions{}).Call("review", `{"prove": true, "mode": "async"}`).Handle()
	awaitModelCalls(t, w, 2)
	exits(t, w.Run("cancel", handle), 0, "Cancelled")
	exits(t, w.Run("session", "result", handle), 3, "Error [ABORTED]", "HANGS")
	prover := modelCalls(t, w, 2)[1]
	world.Eventually(t, "the prover is gone", func() bool { return !world.Alive(prover.PID) })
}

// A linter opens the prover's test, and only the check that fails would have run it.
func TestNoFindingIsWithdrawnWhileACheckIsLeftOut(t *testing.T) {
	t.Parallel()
	w := provingWorld(t, true, claims("REAL"), claims())
	mended := filepath.Join(w.Home, "mended")
	tests := "test -e '" + mended + "' || exit 1; " + runTests
	prove := []string{"review", "--prove", "--backend", "claude", "--check", "cat tests/*.sh", "--check", tests}
	lacks(t, exits(t, w.Run(prove...), 1, "Proof: unproved", "was left out, since it does not pass on this change"), "passes with no fix")
	w.Write(mended, "")
	exits(t, w.Run(prove...), 1, "Proof: reproduced")
}

func TestAnUnprovedFindingSaysWhatWentWrong(t *testing.T) {
	type story struct{ problem, want, work string }
	forCases(t, map[string]story{
		"a fix that breaks the tests": {"BREAKS", "The prover's patch does not pass the checks", "Outcome: stalled"},
		"a test without the word":     {"MUTE", "does not print COAGENT8_REPRODUCED", "Outcome: passed"},
		"no patch":                    {"BOAST", "no_changes", "The finding is wrong."},
		"a prover that cannot work":   {"LIMITED", "limit", "Error ["},
	}, func(t *testing.T, c story) {
		w := provingWorld(t, true, claims(c.problem), claims())
		output := exits(t, proveWith(w), 1, "Proof: unproved")
		_, tried, _ := strings.Cut(output, "Tried:")
		tried, _, _ = strings.Cut(tried, "Id:")
		contains(t, tried, c.want)
		if c.problem == "BREAKS" || c.problem == "MUTE" {
			contains(t, tried, "\n    saw limit")
		}
		_, advised, _ := strings.Cut(output, "`coagent8 session result ")
		handle, _, _ := strings.Cut(advised, "`")
		read := w.Run("session", "result", handle)
		contains(t, read.Stdout+read.Stderr, c.work)
	})
}

func TestARepeatedReviewKnowsWhatItsOtherTurnsCost(t *testing.T) {
	t.Parallel()
	w := provingWorld(t, true, claims("REAL"), claims())
	exits(t, proveWith(w, "--max-cost-usd", "0.0000001"), 1, "Proof: unproved")
	exits(t, proveWith(w), 1, "No reviewer's turn", "Proof: reproduced", "list price ~")
}
