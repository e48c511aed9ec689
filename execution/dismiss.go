package execution

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/dismissal"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
)

const maxReason = 1000

// DismissRequest accepts the finding with ID, takes that back, or with no ID lists those accepted.
type DismissRequest struct {
	Workspace, ID, Reason string
	Undo                  bool
}

type dismissals struct {
	Dismissed []dismissal.Entry `json:"dismissed"`
}

// Dismiss records the user's word on a finding. Only the command line may call it.
func (e *Engine) Dismiss(ctx context.Context, caller Caller, request DismissRequest) *result.Result {
	return e.inWorkspace(ctx, caller, request.Workspace, func(ctx context.Context, root string) (outcome *result.Result, err error) {
		store, outcome := dismissal.For(e.services.Paths, root), new(result.Result)
		if request.ID != "" {
			if outcome.Answer, err = e.changeDismissal(ctx, store, root, request); err != nil {
				return nil, err
			}
		}
		entries, err := store.List()
		if outcome.Data = (dismissals{append([]dismissal.Entry{}, entries...)}); request.ID != "" {
			return outcome, err
		}
		if outcome.Answer = review.List(entries); len(entries) == 0 {
			outcome.Answer = "No finding is dismissed in this repository."
		}
		return outcome, err
	})
}

func (e *Engine) changeDismissal(ctx context.Context, store dismissal.Store, root string, request DismissRequest) (string, error) {
	id, reason := call.Keyword(request.ID), text.OneLine(security.Clean(request.Reason))
	switch {
	case e.services.Env.Nested():
		return "", contract.Errorf(contract.PolicyDenied, "Only the user can dismiss a finding, and this agent was started by coagent8.")
	case len(id) != 8 || strings.Trim(id, "0123456789abcdef") != "":
		return "", contract.BadArgument("%q is not a finding's id, which is the 8 hex digits in its Id: line.", text.Clip(request.ID, 80))
	case !request.Undo && (reason == "" || len(reason) > maxReason):
		return "", contract.BadArgument("Say why with --reason, in at most %d bytes. Later reviewers are told.", maxReason)
	}
	known, err := store.Findings()
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(known, func(f review.Finding) bool { return f.ID == id })
	switch {
	case request.Undo && at < 0:
		return "", contract.BadArgument("The finding %s is not dismissed here. `coagent8 dismiss --list` shows those that are.", id)
	case request.Undo:
		return fmt.Sprintf("The finding %s counts again.", id), store.Remove(ctx, id)
	}
	finding, found := e.services.Jobs.Finding(root, id)
	if !found && at < 0 {
		return "", contract.BadArgument("No stored review of %s has a finding %s. Copy the id from a finding's Id: line, or review again.", root, id)
	} else if !found {
		finding = known[at]
	}
	finding.Dismissed = reason
	return finding.String() + "\n\nIt no longer blocks in this repository. To take that back: coagent8 dismiss --undo " + id,
		store.Add(ctx, dismissal.Entry{Finding: finding, At: time.Now().UTC()})
}
