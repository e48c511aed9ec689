package reviewing

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
)

// A guess at one part's turn, beside its prompt: the CLI's own instructions and
// some reading, then reasoning and the answer.
const (
	bytesPerToken   = 4
	usualExtraInput = 30_000
	usualOutput     = 3_000
)

// preview says what a review would do. planned is the error of its plan, if any.
func (f *flow) preview(ctx context.Context, needs []models.Need, planned error) (*result.Result, error) {
	if ctx.Err() != nil || planned != nil && contract.AsError(planned).Misuse {
		return nil, cmp.Or(planned, context.Cause(ctx))
	}
	change := f.snapshot.Change
	preview := &result.Preview{DiffBytes: review.Size(change), InPlace: f.snapshot.InPlace, Prepare: f.commands.Prepare}
	preview.Checks = append([]string{}, f.commands.Checks...)
	omitted, unread := review.Omissions(change)
	preview.Omitted, preview.Unread = append([]string{}, omitted...), append([]string{}, unread...)
	outcome := &result.Result{Preview: preview}
	outcome.Notice("No model turn and no check ran: this is a dry run.")
	for i, member := range f.panel.Members {
		if member.Fault == nil {
			preview.Reviewers = append(preview.Reviewers, f.rounds[i].estimate())
		} else {
			outcome.Negative = true
			outcome.Warn(cmp.Or(member.Name, "The review") + " could not run: " + contract.AsError(member.Fault).Error())
		}
	}
	preview.Proving = f.previewProving()
	_, open := f.Approvals.Sort(needs)
	preview.Approvals = []string{}
	for _, need := range open {
		preview.Approvals = append(preview.Approvals, need.String())
	}
	outcome.Answer = security.Clean(f.describePreview(preview))
	return f.describe(outcome), nil
}

func (r round) estimate() result.Estimate {
	estimate := result.Estimate{Backend: r.plan.Traits.ID, Model: r.plan.Model, Turns: len(r.prompts)}
	var usage contract.Usage
	for _, prompt := range r.prompts {
		usage = usage.Plus(contract.Usage{Input: int64(len(prompt)/bytesPerToken + usualExtraInput), Output: usualOutput})
	}
	if price := r.plan.Price(); price.Known() {
		estimate.CostUSD = new(price.Cost(usage))
	}
	return estimate
}

func (f *flow) describePreview(preview *result.Preview) string {
	place := "in a private checkout"
	if preview.InPlace {
		place = "in place"
	}
	change := f.snapshot.Change
	var files [][]string
	for _, file := range change.Files {
		files = append(files, []string{"", file.String(), cmp.Or(file.Omitted, fmt.Sprintf("+%d -%d", file.Added, file.Deleted))})
	}
	lines := []string{
		fmt.Sprintf("Would review %s (%s of diff), %s:", text.Count(len(change.Files), "file"), text.Count(preview.DiffBytes, "byte"), place),
		text.Table(files),
	}
	add := func(label string, facts ...string) {
		for _, fact := range facts {
			if fact != "" {
				lines = append(lines, label+" "+text.OneLine(fact))
			}
		}
	}
	add("Would leave out", preview.Omitted...)
	if len(f.paths.Specs) > 0 {
		add("Would keep to", f.paths.String()+": "+f.leftOutInWords())
	}
	if len(f.conflicts) > 0 {
		add("Would be BLOCKED for", f.conflictsInWords())
	}
	add("Would be BLOCKED for not reading", preview.Unread...)
	add("Would prepare with", preview.Prepare)
	for _, check := range preview.Checks {
		if f.commands.Folder != "" {
			check += " (in " + workspace.Quote(f.commands.Folder) + ")"
		}
		add("Would run", check)
	}
	if len(preview.Checks) == 0 {
		add("Would run", "no checks: list them in "+project.File)
	}
	for _, reviewer := range preview.Reviewers {
		if reviewer.Turns == 0 {
			add("Would repeat", "the earlier review by "+reviewer.Backend+", with no turn")
			continue
		}
		cost := "at an unknown price"
		if reviewer.CostUSD != nil {
			cost = "for roughly " + models.Dollars(*reviewer.CostUSD) + " USD at list prices"
		}
		add("Would ask", fmt.Sprintf("%s (%s) in %s, %s", reviewer.Backend, cmp.Or(reviewer.Model, "provider default"), text.Count(reviewer.Turns, "turn"), cost))
	}
	if proving := preview.Proving; proving != nil {
		add("Would prove", fmt.Sprintf("up to %d findings with %s. The whole review would take at most %d turns", maxProofs, strings.Join(proving.Provers, " or "), proving.MostTurns))
		add("Would prepare each prover's checkouts with", proving.Prepare)
	} else if f.request.Prove && !f.proves() {
		add("Would prove", "nothing: a proof needs a check that passes")
	}
	add("Would need approval to", preview.Approvals...)
	return strings.Join(lines, "\n")
}
