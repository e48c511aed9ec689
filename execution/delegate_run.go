package execution

import (
	"context"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

const appliedNotice = "The patch is applied to the work tree. Nothing is staged or committed."

func (d *delegation) run(ctx context.Context, job *jobs.Job) *result.Result {
	d.job = job
	// An apply or a diff changes the state too, and counts as no run.
	if !slices.Equal(job.Record.Patch, d.session.Patch) {
		return result.Failure(sessions.Overtaken(job.Record.Handle))
	}
	d.checks = d.checker(d.site, job.Hold(), func(line string) { d.announce(job, d.step+line) })
	d.checks.Confined = true
	defer d.parkCheckout()
	if prepared, err := d.openCheckout(ctx); err != nil {
		return d.report(delegate.Report{Outcome: delegate.Failed, Checks: prepared, Err: err})
	}
	briefing := delegate.Briefing{
		Task: d.request.Task, Continued: job.Record.Conversation != "", Renewed: d.snapshot != nil, Scope: d.state.Scope,
		Checks: d.state.Commands.Checks, Reviewed: d.reviewed(), Limits: d.worker.Traits.WorkerLimits,
		Folder: d.callerFolder(), ChecksFolder: d.state.Commands.Folder,
	}
	warming, stopWarming := context.WithCancel(ctx)
	defer d.warm.Wait()
	defer stopWarming()
	start, commands := d.subject(delegate.Work{Tree: d.state.Base}), d.state.Commands
	d.warm.Go(func() {
		defer contract.Recover(new(error))
		d.checks.Warm(warming, start, commands)
	})
	report := delegate.Run(ctx, d, delegate.Order{
		Prompt: briefing.Prompt(), Scope: d.state.Scope, Reviewed: d.reviewed(), MaxRounds: d.maxRounds(),
		Base: d.state.Base, Passed: d.state.Passed, Start: d.state.Tree,
	})
	if report.Outcome == delegate.Passed {
		d.state.Passed = report.Work.Tree
	} else if report.Outcome != delegate.NoChanges || d.state.Tree != d.state.Passed {
		d.state.Passed = ""
	}
	d.state.storeIn(job.Record)

	outcome := d.report(report)
	if report.Outcome == delegate.Passed && d.request.Apply {
		// Both saves are for a crash. The job's end saves again, and reports a failure.
		_ = d.save()
		_, err := d.engine.applyPatch(ctx, d.repository, job.Record, &d.state)
		if outcome.Fail(err); err == nil {
			_ = d.save()
		}
	}
	advise(outcome, *job.Record)
	return outcome
}

// advise says where a delegation's patch stands now, in place of what a stored
// result said of it.
func advise(outcome *result.Result, record sessions.Record) {
	const untouched = "Your files are untouched. "
	state, err := patchOf(record)
	if outcome.Outcome == "" && outcome.Error != nil && err == nil {
		outcome.Conclude(delegate.Failed, []string{string(outcome.Error.Code)}, nil)
	}
	// A session that was closed with nothing unapplied has forgotten its patch.
	applied := len(outcome.Changed) > 0 && !record.Unapplied && (err != nil || state.Former != "")
	outcome.Applied = &applied
	outcome.Notices = slices.DeleteFunc(slices.Clone(outcome.Notices), func(notice string) bool {
		return notice == appliedNotice || strings.HasPrefix(notice, untouched)
	})
	carryOn := ", or carry on with this handle and a new task"
	if record.Continuable() != nil {
		carryOn = ""
	}
	switch {
	case applied:
		outcome.Notice(appliedNotice)
	case state.passed():
		outcome.Notice(untouched+"See the patch with `coagent8 diff %s`. "+
			"Apply it by calling delegate with apply=true and this handle, or with `coagent8 apply %[1]s`.", record.Handle)
	case state.unapplied():
		outcome.Notice(untouched+"See the work so far with `coagent8 diff %s`%s. Only the user can apply it, with `coagent8 apply --force %[1]s`.", record.Handle, carryOn)
	}
}

// report gives the worker's summary, and then what we observed.
func (d *delegation) report(report delegate.Report) *result.Result {
	outcome := d.spent
	var notes []string
	if report.FixRounds > 0 {
		notes = append(notes, text.Count(report.FixRounds, "fix round"))
	}
	if report.Outcome == delegate.Passed {
		if len(report.Checks) == 0 {
			notes = append(notes, review.NoChecks)
		}
		if omitted, _ := review.Omissions(report.Work.Change); !d.reviewed() {
			notes = append(notes, "no review")
		} else if len(omitted) > 0 {
			notes = append(notes, "not reviewed: "+text.List(omitted, 5))
		}
	}
	outcome.Conclude(report.Outcome, report.Reasons, notes)
	outcome.Snapshot, outcome.Changed, outcome.Applied = d.state.Label, report.Work.Change.Names(), new(false)
	outcome.Findings, outcome.Checks = review.Groups(report.Opinions), append([]checks.Result{}, report.Checks...)
	outcome.Warn(d.caveats[report.Work.Tree]...)
	if ignored := report.Work.Ignored; len(ignored) > 0 {
		outcome.Notice("The patch leaves out what Git ignores: %s", text.List(workspace.QuoteAll(ignored), 10))
	}
	if summary := summarize(report.Opinions); summary != "" {
		outcome.Answer += "\n\nThe reviewer, " + d.reviewedBy + ": " + summary
	}
	return outcome.Fail(report.Err)
}
