package reviewing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/review"
	"coagent8/security"
	"coagent8/sessions"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

const (
	maxProofs = 5
	// ProverRounds is a prover's most fix rounds.
	ProverRounds = 1
	// withdrawalTime is the most that provers leave of the call's time, for the reviewers' last turn.
	withdrawalTime = 2 * time.Minute
)

// Case is one finding to try on a snapshot, which Repository has.
type Case struct {
	Finding    review.Finding
	Plan       turn.Plan
	Repository *workspace.Repository
	Snapshot   *workspace.Snapshot
	OnPresent  bool
	// Commands are all of the review's, and Passed the checks among them that passed.
	Commands checking.Commands
	Passed   []string
}

// Attempt is what came of a Case. Its proof is never review.Withdrawn: that is the reviewer's to say.
type Attempt struct {
	Proof review.Proof
	// Doubt is the diff of a test that the checks opened, and that passes with no fix.
	Doubt string
	// Spent has the usage, if a turn ran.
	Spent *result.Result
}

// Prover tries a case in the session of a new step. It is a delegation, and those import this package.
type Prover func(ctx context.Context, step *call.Step, c Case) Attempt

// planProvers gives each reviewer a prover, on another backend if one is ready.
func (f *flow) planProvers(ctx context.Context) (needs []models.Need, err error) {
	for i, member := range f.panel.Members {
		r := &f.rounds[i]
		if !f.proves() || member.Fault != nil || !r.mayNeedProver() {
			continue
		}
		r.prover, err = f.Planner.Plan(ctx, turn.Want{Enforced: true, Avoid: r.plan.Traits.ID, PriceBelow: f.request.PriceBelow})
		if err == nil && f.Meter != nil {
			err = r.prover.NeedsPrice("max_cost_usd")
		}
		if err != nil {
			return nil, call.Concerning("The prover", err)
		}
		needs = slices.Concat(needs, r.prover.Needs, f.CommandNeeds(f.proverCommands()))
	}
	return needs, nil
}

// mayNeedProver is false for a repeat whose proofs are all finished.
func (r round) mayNeedProver() bool {
	return r.repeat == nil || slices.ContainsFunc(marked(review.Merge(r.repeat.Opinions), r.dismissed), review.Finding.AwaitsProof) ||
		slices.ContainsFunc(review.Merge(r.repeat.Opinions), func(finding review.Finding) bool {
			finding.Dismissed = ""
			return finding.Suspicion && finding.AwaitsProof()
		})
}

func (f *flow) proves() bool { return f.request.Prove && len(f.commands.Checks) > 0 }

// proverCommands have the prepare that a review of the user's own files does without.
func (f *flow) proverCommands() checking.Commands {
	commands := f.commands
	commands.Prepare = f.prepare
	return commands
}

// prove labels the findings of the readings, in place. It says whether any prover started.
func (f *flow) prove(ctx context.Context, dir string, readings []reading, evidence review.Evidence, outcome *result.Result) bool {
	var passed []string
	for i, check := range evidence.Checks {
		if check.Status == checks.Pass && len(evidence.Checks) == len(f.commands.Checks) {
			passed = append(passed, f.commands.Checks[i])
		}
	}
	findings := review.ToProve(evidence.Opinions)
	switch {
	case !f.request.Prove || outcome.Error != nil || ctx.Err() != nil:
		return false
	case len(f.commands.Checks) == 0:
		outcome.Notice("No prover started: a proof needs a check that passes, and there are no checks.")
		return false
	case len(passed) == 0:
		outcome.Notice("No prover started: a proof needs a check that passes, and none did.")
		return false
	case len(findings) == 0:
		return false
	case len(evidence.Drift) > 0 || evidence.Unverified != "":
		outcome.Notice("No prover started: the checks may not have run on the snapshot.")
		return false
	}
	proofs := map[string]review.Proof{}
	tried := findings[:min(len(findings), maxProofs)]
	for _, finding := range findings[len(tried):] {
		proofs[finding.ID] = review.Proof{Label: review.Unproved, Reason: fmt.Sprintf("It was not tried: a review has at most %d provers.", maxProofs)}
	}
	var doubts []review.Doubt
	for i, ended := range f.attempt(ctx, tried, readings, passed) {
		attempt := ended.Value
		if ended.Err != nil {
			attempt.Proof = Unfinished(ended.Err)
		}
		proofs[tried[i].ID] = attempt.Proof
		absorbUsage(outcome, attempt.Spent)
		if attempt.Doubt != "" && !tried[i].Suspicion {
			doubts = append(doubts, review.Doubt{Finding: tried[i], Test: attempt.Doubt})
		}
	}
	f.withdraw(ctx, dir, readings, doubts, proofs, outcome)
	for _, opinion := range evidence.Opinions {
		for i, finding := range findingsOf(opinion) {
			if proof, has := proofs[finding.ID]; has && finding.AwaitsProof() {
				opinion.Assessment.Findings[i].Proof = proof
			}
		}
	}
	return true
}

// Unfinished is the proof of a prover that an error stopped.
func Unfinished(err error) review.Proof {
	fault := contract.AsError(err)
	// What to do is worded for an agent or for a terminal, and a proof is kept for both.
	happened, _, _ := strings.Cut(text.OneLine(security.Clean(fault.Message))+" ", ". ")
	reason := fmt.Sprintf("The prover did not finish: %s (%s).", fault.Code, text.Clip(strings.TrimSpace(happened), 300))
	return review.Proof{Label: review.Unproved, Unfinished: true, Reason: reason}
}

// attempt runs the provers at once.
func (f *flow) attempt(ctx context.Context, findings []review.Finding, readings []reading, passed []string) []fanout.Result[Attempt] {
	// One that hangs must not cost another finding its withdrawal.
	ctx, stop := call.Sparing(ctx, withdrawalTime, "The review's time for provers ran out.")
	defer stop()
	steps := make([]*call.Step, len(findings))
	for i, finding := range findings {
		steps[i], _ = f.NewStep("") // Only continuing a session can fail.
		f.Job.Record.Provers = append(f.Job.Record.Provers, sessions.Member{Name: finding.ID, Handle: steps[i].Handle, Run: 1})
	}
	_ = f.Job.Save() // It lets them be found after a crash. If this fails, so will the end, aloud.
	return fanout.Run(findings, func(i int, finding review.Finding) (Attempt, error) {
		by := slices.IndexFunc(readings, func(one reading) bool {
			return slices.ContainsFunc(review.ToProve(one.opinions), func(own review.Finding) bool { return own.ID == finding.ID })
		})
		f.Announce("proving " + finding.ID + " in " + steps[i].Handle)
		return f.prover(ctx, steps[i], Case{
			Finding: finding, Plan: f.rounds[by].prover, Repository: f.repo.Repository, Snapshot: f.snapshot, OnPresent: f.onPresent,
			Commands: f.proverCommands(), Passed: passed,
		}), nil
	})
}

// withdraw asks each conversation once about its own findings. One is withdrawn only if all who raised it drop it.
func (f *flow) withdraw(ctx context.Context, dir string, readings []reading, doubts []review.Doubt, proofs map[string]review.Proof, outcome *result.Result) {
	type hearing struct {
		Voice
		doubts []review.Doubt
	}
	var hearings []hearing
	for _, one := range readings {
		for i, opinion := range one.opinions {
			h := hearing{doubts: slices.DeleteFunc(slices.Clone(doubts), func(doubt review.Doubt) bool { return !hasID(findingsOf(opinion), doubt.Finding.ID) })}
			if i < len(one.voices) {
				h.Voice = one.voices[i]
			}
			if len(h.doubts) > 0 {
				hearings = append(hearings, h)
			}
		}
	}
	kept, reasons := map[string]string{}, map[string]string{}
	for i, heard := range fanout.Run(hearings, func(_ int, h hearing) (turn.Done, error) {
		if !h.On.Opened() {
			return turn.Done{}, nil // A repeated review has no conversation.
		}
		return f.Converse(ctx, h.Plan, h.On, turn.Input{Dir: dir, Prompt: review.WithdrawalPrompt(h.doubts), Schema: []byte(review.WithdrawalSchema), Briefed: true}), nil
	}) {
		done, why := heard.Value, "the reviewer could not be asked"
		absorbUsage(outcome, done.Result)
		var dropped map[string]string
		if done.Result != nil && done.Error != nil {
			why += ": " + string(done.Error.Code)
		} else if done.Result != nil {
			dropped, why = review.ParseWithdrawals(done.Raw), "the reviewer did not withdraw the finding"
		}
		for _, doubt := range hearings[i].doubts {
			if reason, has := dropped[doubt.Finding.ID]; has {
				reasons[doubt.Finding.ID] = cmp.Or(reason, "It gave no reason.")
			} else {
				kept[doubt.Finding.ID] = why
			}
		}
	}
	for _, doubt := range doubts {
		id := doubt.Finding.ID
		proof := proofs[id]
		if proof.Reason = "A test for it passes with no fix, but " + kept[id] + "."; kept[id] == "" && reasons[id] != "" {
			proof.Label, proof.Reason = review.Withdrawn, "A test for it passes with no fix, and the reviewer dropped it: "+reasons[id]
		}
		proofs[id] = proof
	}
}

func findingsOf(opinion review.Opinion) []review.Finding {
	if opinion.Assessment == nil {
		return nil
	}
	return opinion.Assessment.Findings
}

// absorbUsage leaves out the warnings, which are about a prover's patch and not about the change.
func absorbUsage(outcome, spent *result.Result) {
	if spent != nil {
		own := *spent
		own.Warnings, own.Model, own.Effort, own.Price = nil, outcome.Model, outcome.Effort, outcome.Price
		outcome.Absorb(&own)
	}
}

// previewProving is nil if no prover could start.
func (f *flow) previewProving() *result.Proving {
	proving := new(result.Proving)
	for _, r := range f.rounds {
		// Each part may need a repair, and be asked to withdraw.
		proving.MostTurns += 3 * len(r.prompts)
		name := fmt.Sprintf("%s (%s)", r.prover.Traits.ID, cmp.Or(r.prover.Model, "provider default"))
		if r.prover.Traits.ID != "" && !slices.Contains(proving.Provers, name) {
			proving.Provers = append(proving.Provers, name)
		}
	}
	if len(proving.Provers) == 0 {
		return nil
	}
	proving.MostTurns, proving.Prepare = proving.MostTurns+maxProofs*(1+ProverRounds), f.prepare
	return proving
}
