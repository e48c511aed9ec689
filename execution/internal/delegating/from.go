package delegating

import (
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/reviewing"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace/checks"
)

// maxHandedFindings is in bytes.
const maxHandedFindings = 192 << 10

// takeUp completes the task from another session, and returns the commands of that
// session if it is a review.
func (f *flow) takeUp(handle string) (checking.Commands, error) {
	earlier, err := f.Recall(handle)
	if err != nil {
		return checking.Commands{}, err
	}
	task := f.request.Task
	if earlier.Record.Review == nil {
		if f.request.Task = task + "\n\n" + call.Retell(earlier); task == "" {
			return checking.Commands{}, contract.BadArgument("The session %s is no finished review, so give a task too.", earlier.Record.Handle)
		}
		return checking.Commands{}, nil
	}
	open, commands := reviewing.Unsettled(earlier, f.Dismissed())
	var failed []string
	for _, check := range earlier.Result.Checks {
		if check.Status == checks.Fail {
			failed = append(failed, "`"+check.Command+"` failed. Its output ends:\n"+review.Fence("output", check.Output))
		}
	}
	if task == "" && len(open)+len(failed) == 0 {
		return commands, contract.BadArgument("The review %s has no open finding and no failed check, so there is nothing to fix. Give a task, or review again.", earlier.Record.Handle)
	}
	if task == "" {
		task = "Fix what the review " + earlier.Record.Handle + " found."
	}
	// Its result is not retold whole, or the worker would fix what the user has accepted.
	sections := []string{task, "What was reviewed:\n" + review.Fence("request", text.Clip(earlier.Request, 16<<10))}
	if len(open) > 0 {
		sections = append(sections, "Its open findings are a reviewer's claims. Check each against the code; if one is mistaken, say why.\n"+
			review.Fence("findings", text.Clip(review.List(open), maxHandedFindings)))
	}
	f.request.Task = strings.Join(append(sections, failed...), "\n\n")
	return commands, nil
}
