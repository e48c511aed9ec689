package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"coagent8/fixtures/world"
)

func awaitQueue(t *testing.T, w *world.World) {
	t.Helper()
	world.Eventually(t, "the queue is empty", func() bool {
		return w.Processes("--drain") == nil && w.Processes("detached-work") == nil
	})
}

func TestTenQuickCommitsAreReviewedInTurn(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	installHooks(t, w, "post-commit")
	committed := make(chan struct{})
	var running, overlaps atomic.Int32
	w.Model.Script(func(request) reply {
		overlaps.Add(running.Add(1) - 1)
		defer running.Add(-1)
		<-committed
		return reply{Text: readyAnswer}
	})
	for i := range 10 {
		commitFile(w, "app.txt", fmt.Sprintf("limit = %d\n", i))
		awaitModelCalls(t, w, 1)
	}
	status := w.Run("hooks", "status")
	close(committed)
	exits(t, status, 0, "Waiting for a review: 9 commits.")
	for i := range 10 {
		awaitModelCalls(t, w, i+1)
	}
	awaitQueue(t, w)
	equal(t, "reviews side by side", overlaps.Load(), 0)
	for i, asked := range modelCalls(t, w, 10) {
		contains(t, asked.Prompt, fmt.Sprintf("+limit = %d\n", i))
		lacks(t, strings.Join(asked.Env, "\n"), "GIT_INDEX_FILE", "GIT_AUTHOR_DATE")
	}
	contains(t, w.Run("session", "list").Stdout, "Pending: ")
}

func TestPostCommitHookSparesTurns(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	configure(w, `{"governance": {"dailyLimitUsd": 0.0000001}}`)
	installHooks(t, w, "post-commit")
	commitFile(w, "app.txt", "limit = 2\n")
	commitFile(w, "app.txt", "limit = 3\n")
	awaitQueue(t, w)
	missed := "Commit " + w.Git("rev-parse", "--short=12", "HEAD") + " was not reviewed. PRICE_LIMIT"
	exits(t, w.Run("hooks", "status"), 1, missed)

	configure(w, `{}`)
	w.Git("rebase", "--quiet", "--force-rebase", "HEAD~2")
	exits(t, w.Shell(gitCommit+"--allow-empty 2>&1"), 0, missed)
	awaitQueue(t, w)
	exits(t, w.Run("hooks", "status"), 0)
	modelCalls(t, w, 1)
}

func TestPreCommitAdvisesATerminalOnlyWhereThereIsNone(t *testing.T) {
	t.Parallel()
	const advice = "can ask only at a terminal"
	w := changedWorld(t)
	w.Write(".coagent8.json", `{"checks": ["true"]}`)
	w.Git("add", ".")
	exits(t, w.Shell("exec "+world.Binary(t)+" hooks run pre-commit 2>&1"), 3, "POLICY_DENIED", advice)

	terminal := w.Terminal(w.Command("hooks", "run", "pre-commit"))
	terminal.Await(approvalPrompt)
	terminal.Type("no\n")
	lacks(t, exits(t, terminal.Wait(), 3, "POLICY_DENIED", "--no-verify"), advice)
}

// The pre-commit framework gives a hook a terminal of its own, and holds back what is written there.
func TestPreCommitAsksWhereItListens(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write(".coagent8.json", `{"checks": ["true"]}`)
	w.Git("add", ".")
	shell := func(line string) *world.Terminal {
		cmd := w.Command()
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", line}
		return w.Terminal(cmd)
	}
	heldBack := shell(`ln -s "/proc/$$/fd/2" "$HOME/held" && echo ready && read -r _`)
	heldBack.Await("ready")
	user := shell("exec " + world.Binary(t) + ` hooks run pre-commit </dev/null 2>"$HOME/held"`)
	user.Await(`run the command "true"`)
	user.Await(approvalPrompt)
	user.Type("once\n")
	contains(t, user.Wait().Stdout, "Check: PASS true")
	heldBack.Type("\n")
	lacks(t, heldBack.Wait().Stdout, approvalPrompt)
}
