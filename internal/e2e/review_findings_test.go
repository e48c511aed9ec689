//go:build !windows

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// reviewed is what tests read of a review's findings in --json.
type reviewed struct {
	Handle   string `json:"session_handle"`
	Verdict  string
	Notes    []string
	Findings []struct{ ID, Problem, Dismissed string }
	FollowUp struct {
		New, Remaining []string
		Resolved       []struct{ ID string }
	} `json:"follow_up"`
}

func reviews(t *testing.T, w *world.World, code int, flags ...string) reviewed {
	t.Helper()
	output := exits(t, w.Run(append([]string{"review", "--json"}, flags...)...), code)
	decodeReport(t, output)
	return decode[reviewed](t, output)
}

func findingAt(line int, problem string) args {
	return args{"severity": "P2", "file": "app.txt", "line": line, "problem": problem, "evidence": "Seen.", "fix": "Mend it."}
}

func blockedBy(findings ...args) string {
	return args{"coverage": "COMPLETE", "verdict": "BLOCKED", "summary": "It has faults.", "findings": findings}.String()
}

func TestTheLoopOfReviewDismissFixAndReviewEndsReady(t *testing.T) {
	t.Parallel()
	const wrongLimit, noRetry, reason = "The limit is off by one.", "Nothing is retried.", "Retries are the caller's job."
	w := appWorld(t)
	w.Git("branch", "--move", "main")
	w.Git("switch", "--quiet", "--create", "topic")
	commitFile(w, "notes.txt", "a committed remark\n")
	w.Write("app.txt", "limit = 11\nretries = 0\n")
	say(w, reply{Text: blockedBy(findingAt(1, wrongLimit), findingAt(2, noRetry))})
	first := reviews(t, w, 1, "since", "--check", limitIsTen)
	limit, retry := first.Findings[0].ID, first.Findings[1].ID
	exits(t, w.Run("dismiss", strings.ToUpper(retry), "--reason", reason), 0, noRetry, "--undo "+retry)

	script(w, []string{`printf 'limit = 10\nretries = 0\n' > app.txt`}, blockedBy(findingAt(2, noRetry)))
	fixed := decodeDelegated(t, exits(t, w.Run("delegate", "--from", first.Handle, "--json"), 0), "passed")
	equal(t, "the review's check", fixed.Checks[0].Command, limitIsTen)
	equal(t, "notes", fixed.Notes, []string{"1 finding dismissed"})
	contains(t, workerTurns(w)[0].Prompt, wrongLimit)
	lacks(t, workerTurns(w)[0].Prompt, noRetry)
	exits(t, w.Run("apply", fixed.Handle), 0)

	say(w, reply{Text: blockedBy(findingAt(2, "["+retry+"] Still no second try."))})
	second := reviews(t, w, 0, "--session", first.Handle)
	equal(t, "notes", second.Notes, []string{"1 finding dismissed"})
	equal(t, "resolved", second.FollowUp.Resolved, []struct{ ID string }{{limit}})
	asked := reviewTurns(w)[2].Prompt
	contains(t, asked, "-limit = 11\n+limit = 10\n", reason)
	lacks(t, asked, "+a committed remark")

	w.Write("app.txt", "# moved down\n\nlimit = 10\nretries = 0\n")
	say(w, reply{Text: blockedBy(findingAt(4, noRetry))})
	exits(t, w.Run("review", "since"), 0, "[P2] app.txt:4 (dismissed)\n", "  Dismissed: "+reason+"\n  Id: "+retry, "1 finding dismissed)")
	say(w, reply{Text: blockedBy(findingAt(4, noRetry), findingAt(4, "Zero means for ever."))})
	exits(t, w.Run("review", "since", "--instructions", "Look again."), 1, "Verdict: BLOCKED (1 P2 finding; 1 finding dismissed)")
}

func TestADismissalNeedsNoTurnAndHoldsInEveryWorktree(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	say(w, reply{Text: blockedBy(findingAt(1, "It is too high."))})
	id := reviews(t, w, 1).Findings[0].ID
	for want, arguments := range map[string][]string{
		"8 hex digits":       {"xyz", "--reason", "r"},
		"No stored review":   {"00000000", "--reason", "r"},
		"Say why":            {id},
		"is not dismissed":   {id, "--undo"},
		"give one finding's": {id, "--list"},
	} {
		exits(t, w.Run(append([]string{"dismiss", "--json"}, arguments...)...), 2, want)
	}
	exits(t, w.Run("dismiss", id, "--reason", "Wanted.\nVerdict: READY"), 0, "Dismissed: Wanted. Verdict: READY")
	reviews(t, w, 0)

	linked := filepath.Join(w.Home, "linked")
	w.Git("worktree", "add", "--quiet", linked)
	listed := exits(t, w.Run("dismiss", "--list", "--json", "-C", linked), 0, id)
	equal(t, "faults", reportSchema(t, "dismiss").Check([]byte(listed)), nil)
	exits(t, w.Run("dismiss", "--undo", id, "-C", linked), 0, "counts again")
	equal(t, "id", reviews(t, w, 1).Findings[0].ID, id)
	modelCalls(t, w, 1)

	// A reviewer that was told of it may leave it out, and that READY must not outlast the dismissal.
	exits(t, w.Run("dismiss", id, "--reason", "Wanted."), 0)
	say(w, reply{Text: readyAnswer}, reply{Text: blockedBy(findingAt(1, "It is too high."))})
	reviews(t, w, 0, "--instructions", "Again.")
	exits(t, w.Run("dismiss", "--undo", id), 0)
	reviews(t, w, 1, "--instructions", "Again.")

	w.Setenv("COAGENT8_NESTED_TURN", "1")
	exits(t, w.Run("dismiss", id, "--reason", "r"), 3, "Only the user")
}

func TestFromHandsASessionToAnotherBackend(t *testing.T) {
	t.Parallel()
	w := withApp(world.New(t, "codex", "claude"))
	say(w, reply{Text: "Use a ring buffer."})
	source := newSession(t, w, "How should the queue grow?\nIt is bounded.", "--backend", "codex")
	got := succeeds(t, w.MCP(world.MCPOptions{}).Call("consult", args{"proposal": "Is that sound?", "from": source, "backend": "claude"}.String()))
	contains(t, modelCalls(t, w, 2)[1].Prompt, "Is that sound?", "queue grow?\nIt is bounded.", "Use a ring buffer.")
	lacks(t, got.Handle(), source)

	w.Write("app.txt", "limit = 2\n")
	say(w, reply{Text: readyAnswer})
	clean := reviews(t, w, 0).Handle
	exits(t, w.Run("delegate", "--from", clean, "--json"), 2, "nothing to fix")
	exits(t, w.Run("delegate", "--from", source, "--json"), 2, "give a task too")
	exits(t, w.Run("consult", "q", "--from", source, "--session", source, "--json"), 2, "only one of them")
	exits(t, w.Run("consult", "q", "--from", "syn_sess_"+strings.Repeat("0", 24)), 3, "There is no session")
	modelCalls(t, w, 3)

	works(w, setLimit("10"))
	delegates(t, w, "passed", "--from", source, "--reviewer", "none")
	contains(t, workerTurns(w)[2].Prompt, theTask, "Use a ring buffer.")
}
