package reviewing

import (
	"context"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/panel"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/review"
)

// Run runs the checks beside the reviewers, looks whether they all saw the snapshot,
// and derives the verdict.
func (f *flow) Run(ctx context.Context) *result.Result {
	if f.panel.IsPanel() {
		f.withTerms(memory{}).storeIn(f.Job.Record)
	}
	files, err := f.lay(ctx)
	if err != nil {
		return f.describe(result.Failure(err))
	}
	defer files.release()

	checks := f.startChecks(ctx, files)
	defer checks.stop()
	readings, outcome := f.readAll(ctx, files.dir)
	if outcome.Error != nil {
		checks.stop() // No result of theirs could change the verdict.
	}
	evidence := f.gather(ctx, files, checks, outcome)
	evidence.Opinions = f.opinionsOf(readings)

	f.settleAll(ctx, readings, evidence)
	// From here on, the timeout costs only the proofs that are not finished.
	interrupted := context.Cause(ctx)
	if f.prove(ctx, files.dir, readings, evidence, outcome) {
		f.lookAgain(ctx, files, checks, &evidence)
		f.settleAll(ctx, readings, evidence)
		if contract.HasCode(context.Cause(ctx), contract.Aborted) {
			outcome.Fail(context.Cause(ctx))
		}
	}
	outcome.Decide(evidence)
	offerPatch(outcome)
	offerProvers(outcome)
	outcome.FollowUp = f.progress(evidence.Opinions)
	if len(f.commands.Checks) == 0 {
		f.SuggestInit(outcome)
	}
	if outcome.Error == nil && outcome.Verdict != review.Ready {
		outcome.Fail(interrupted)
	}
	return f.panel.Conclude(ctx, f.describe(outcome))
}

// settleAll keeps nothing that a reviewer read while files were changing: that says nothing of the snapshot.
func (f *flow) settleAll(ctx context.Context, readings []reading, evidence review.Evidence) {
	f.settled = nil
	for i, one := range readings {
		if one.settled != nil && len(evidence.Drift) == 0 && evidence.Unverified == "" {
			one.settled.Open = review.Merge(one.opinions)
			f.settled = append(f.settled, *one.settled.Whole)
			f.settle(ctx, f.panel.Members[i].Step, one.settled)
		}
	}
}

// readAll has every reviewer read the code in dir. The result has their summary and
// usage, and an error only if none of them answered.
func (f *flow) readAll(ctx context.Context, dir string) ([]reading, *result.Result) {
	readings := make([]reading, len(f.panel.Members))
	total := f.panel.Run(ctx, call.ReviewKind, f.asked(), func(ctx context.Context, i int, member *panel.Member) (own *result.Result) {
		readings[i], own = f.read(ctx, member.Step, f.rounds[i], dir)
		if f.panel.IsPanel() {
			// One member can block by itself. READY is only the panel's to say.
			own.Findings = review.Groups(readings[i].opinions)
			if alone := (review.Evidence{Change: f.snapshot.Change, Opinions: readings[i].opinions}); review.Decide(alone).Verdict != review.Ready {
				own.Decide(alone)
			}
			own.Notice("This is one member's part. The checks and the verdict are the panel's: %s", f.Handle)
		}
		return own
	})
	for i, member := range f.panel.Members {
		if f.panel.IsPanel() && f.rounds[i].repeat != nil {
			total.Notice("No model turn for %s: its findings are from an earlier review of this very change.", member.Name)
		}
	}
	return readings, total
}

// opinionsOf names each opinion of a panel after its member. One that failed has a fault.
func (f *flow) opinionsOf(readings []reading) (all []review.Opinion) {
	if !f.panel.IsPanel() {
		return readings[0].opinions
	}
	for i, member := range f.panel.Members {
		opinions := readings[i].opinions
		if len(opinions) == 0 {
			opinions = []review.Opinion{{Fault: string(contract.AsError(member.Result.Err()).Code)}}
		}
		for _, opinion := range opinions {
			opinion.Member, opinion.Name = member.Name, strings.TrimSpace(member.Name+" "+opinion.Name)
			all = append(all, opinion)
		}
	}
	return all
}

// offerPatch says what the handle in a Proof: line is good for.
func offerPatch(outcome *result.Result) {
	for _, finding := range review.Unfold(outcome.Findings) {
		if patch := finding.Proof.Patch; patch != "" && finding.Blocks() {
			outcome.Notice("Each patch= has a test and a fix. %s", contract.Either(
				"Read one with `session` and action=diff, and apply it by calling delegate with apply=true and that handle.",
				"Read one with `coagent8 diff %s`, and apply it with `coagent8 apply %[1]s`.", patch))
			return
		}
	}
}

// offerProvers says where to read why a finding is unproved.
func offerProvers(outcome *result.Result) {
	offered := map[string]bool{"": true}
	for _, finding := range review.Unfold(outcome.Findings) {
		if proof := finding.Proof; proof.Label == review.Unproved && finding.Dismissed == "" && !offered[proof.Prover] {
			offered[proof.Prover] = true
			outcome.Notice("Read what the prover of %s did with %s", finding.ID, contract.Either(
				"`session`, action=result and the handle "+proof.Prover+".", "`coagent8 session result %s`.", proof.Prover))
		}
	}
}
