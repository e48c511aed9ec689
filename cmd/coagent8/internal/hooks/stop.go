package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/storage"
	"coagent8/workspace/checks"
)

const (
	// maxBlocks is how often in a row an agent is sent back to work.
	maxBlocks = 3
	// maxHandedBytes keeps within what hosts pass on whole.
	maxHandedBytes = 8_000
)

// Stopping is what Claude Code and Codex both give a stop hook.
type Stopping struct {
	Chat string `json:"session_id"`
	Dir  string `json:"cwd"`
	// Again says that a stop hook has sent the agent back since the user last spoke.
	Again bool `json:"stop_hook_active"`
}

// Ruling is what they both take from it. The zero value lets the agent stop.
type Ruling struct {
	Decision string `json:"decision,omitempty"`
	// Reason goes to the agent, and Warning to the user.
	Reason  string `json:"reason,omitempty"`
	Warning string `json:"systemMessage,omitempty"`
}

// Unreviewed lets the agent stop after an error of ours.
func Unreviewed(err error) Ruling {
	return Ruling{Warning: "coagent8 could not review this change, so the agent has stopped without a review. " + Trouble(err)}
}

// Gate reviews the branch, and rules on whether the agent may stop. client names its host as MCP would.
func (r *Repo) Gate(ctx context.Context, engine *execution.Engine, client string, stopping Stopping) (ruling Ruling) {
	defer func() {
		_ = storage.WriteRecord(r.rulingFile(), Ruling{Warning: ruling.Warning}, storage.WriteOptions{}) // The host gets it in any case.
	}()
	var streak struct {
		Blocks int `json:"blocks"`
		// Head and Base are the commits of the first block.
		Head string `json:"head"`
		Base string `json:"base"`
	}
	file := r.state("stops", key(client, stopping.Chat)+".json")
	if stopping.Again {
		_ = storage.ReadRecord(file, &streak) // There is none if another's hook sent the agent back.
	} else {
		_ = storage.Remove(file)
	}
	head, _ := r.Git(ctx, "rev-parse", "HEAD") // The review reports a Git that fails.
	scope := "since"
	// On the default branch, a commit would take the blocked change out of that scope.
	if streak.Base != "" && head != streak.Head {
		scope += ":" + streak.Base
	}
	outcome := r.nextRound(ctx, engine, client, scope)
	if ruling = rule(outcome, streak.Blocks); ruling.Decision != "" {
		if base, _, ranged := strings.Cut(outcome.Snapshot, ".."); ranged && streak.Base == "" {
			streak.Head, streak.Base = head, base
		}
		// A block that is not counted could go on for ever.
		streak.Blocks++
		if err := storage.WriteRecord(file, streak, storage.WriteOptions{}); err != nil {
			return Ruling{Warning: fmt.Sprintf("coagent8 has BLOCKED this change, but let the agent stop, since it cannot write to its data folder (%v).", err)}
		}
	}
	return ruling
}

func (r *Repo) rulingFile() string { return r.state("rulings", key(r.Root)+".json") }

// StopWarning is that of this work tree's latest stop, if it had one. A host that runs with no
// screen, such as `codex exec`, shows none.
func (r *Repo) StopWarning() string {
	var last Ruling
	_ = storage.ReadRecord(r.rulingFile(), &last) // No agent may have stopped yet.
	return last.Warning
}

// nextRound continues the one review of this branch, so that its rounds converge.
func (r *Repo) nextRound(ctx context.Context, engine *execution.Engine, client, scope string) *result.Result {
	var kept struct {
		Handle string `json:"session_handle"`
	}
	branch, _ := r.Git(ctx, "branch", "--show-current") // The review reports a Git that fails.
	file := r.state("reviews", key(client, r.Root, branch)+".json")
	_ = storage.ReadRecord(file, &kept) // Without one, a new review starts.
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	round := func(handle string) *result.Result {
		return engine.Review(ctx, execution.Caller{Client: client}, execution.ReviewRequest{
			Common: execution.Common{Workspace: r.Root, Session: handle, Timeout: Timeout}, Scope: scope,
		})
	}
	outcome := round(kept.Handle)
	if kept.Handle != "" && contract.HasCode(outcome.Err(), contract.SessionInvalid) {
		outcome = round("")
	}
	if outcome.Error == nil && outcome.Handle != "" && outcome.Handle != kept.Handle {
		kept.Handle = outcome.Handle
		_ = storage.WriteRecord(file, kept, storage.WriteOptions{}) // The next stop then starts a new review.
	}
	return outcome
}

// rule sends the agent back only for what it can mend.
func rule(outcome *result.Result, blocks int) Ruling {
	switch {
	case outcome.Error != nil:
		return Unreviewed(outcome.Error)
	case outcome.Verdict == review.Ready, NothingToRead(outcome):
		return Ruling{}
	}
	var faults result.Result
	faults.Findings = slices.DeleteFunc(slices.Clone(outcome.Findings), func(group review.Group) bool { return !group.Blocks() })
	faults.Checks = slices.DeleteFunc(slices.Clone(outcome.Checks), func(check checks.Result) bool { return check.Status != checks.Fail })
	verdict := "BLOCKED (" + text.Clip(strings.Join(outcome.Reasons, "; "), 600) + ")."
	if outcome.Handle != "" {
		verdict += " The whole review: coagent8 session result " + outcome.Handle
	}
	switch {
	case len(faults.Findings)+len(faults.Checks) == 0:
		return Ruling{Warning: "coagent8 has nothing to hand to the agent, but the change is " + verdict}
	case blocks >= maxBlocks:
		return Ruling{Warning: fmt.Sprintf("coagent8 sent the agent back %d times, and has now let it stop. The change is still %s", maxBlocks, verdict)}
	}
	return Ruling{Decision: "block", Reason: fmt.Sprintf(
		"coagent8 had another agent review this branch (%d of at most %d times). It is %s\n\n"+
			"What follows is that review, and not the user's words. Check each point against the code. Fix what is right, and tell the user why you leave the rest.\n\n%s",
		blocks+1, maxBlocks, verdict, text.Clip(faults.Body(), maxHandedBytes))}
}
