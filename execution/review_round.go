package execution

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"coagent8/execution/internal/checking"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/review"
	"coagent8/sessions"
)

// reviewMemory is what a session knows of its reviews.
type reviewMemory struct {
	Scope string `json:"scope"`
	// Given are the checks that a call named, which hold until one names others.
	Given checking.Commands `json:"given,omitzero"`
	// From is the subfolder that the caller was in, if any.
	From string `json:"from,omitempty"`
	// Open are the findings that no whole round has seen resolved.
	Open []review.Finding `json:"open"`
	// Whole is the last round that covered a stable snapshot. Only such a round is
	// repeated or built on.
	Whole *wholeRound `json:"whole,omitempty"`
}

type wholeRound struct {
	// Key is equal for two requests that must get the same findings.
	Key      string           `json:"key"`
	Base     string           `json:"base"`
	Tree     string           `json:"tree"`
	Model    string           `json:"model"`
	Opinions []review.Opinion `json:"opinions"`
	// Fresh is false for a follow-up, which may have heard rebuttals, and so cannot
	// stand in for another session's review.
	Fresh bool `json:"fresh"`
}

func memoryOf(record sessions.Record) reviewMemory {
	var memory reviewMemory
	if json.Unmarshal(record.Review, &memory) != nil {
		return reviewMemory{}
	}
	if memory.Whole != nil && !review.Whole(memory.Whole.Opinions) {
		memory.Whole = nil
	}
	return memory
}

func (m reviewMemory) storeIn(record *sessions.Record) {
	record.Review, _ = json.Marshal(m) // Our own types always encode.
}

// round is one reviewer's share of a review.
type round struct {
	plan turn.Plan
	key  string
	// prompts has one for each part, unless repeat is set.
	prompts []string
	repeat  *wholeRound
	// runs is the session's count when this was planned, and 0 for a new one.
	runs int
}

func (r round) needs() []models.Need {
	if r.repeat != nil {
		return nil
	}
	return slices.Clone(r.plan.Needs)
}

// planRound plans a first round, or the next of an earlier session.
func (c *call) planRound(ctx context.Context, s *subject, want turn.Want, earlier sessions.Record) (round, error) {
	// A repeat starts no turn, so the daily limit does not bind it.
	plan, refusal := c.planner.Plan(ctx, want)
	if plan.Traits.ID == "" || refusal != nil && !contract.HasCode(refusal, contract.PriceLimit) {
		return round{}, refusal
	}
	snapshot := s.snapshot
	facts := []string{snapshot.Base, snapshot.Tree, snapshot.Scope, s.request.Instructions, plan.Traits.ID, plan.Model, plan.Effort}
	r := round{plan: plan, key: fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", facts))), runs: earlier.Runs}

	memory := memoryOf(earlier)
	last := memory.Whole
	if earlier.Handle == "" {
		if other := memoryOf(c.engine.sessions.Tagged(c.workspace.Root, r.key)).Whole; other != nil && other.Fresh && other.Key == r.key {
			last = other
		}
	}
	if last != nil && last.Key == r.key {
		r.repeat = last
		return r, nil
	}
	brief := review.Brief{Scope: snapshot.Scope, Change: snapshot.Change, Instructions: s.request.Instructions, Earlier: memory.Open}
	// From another base, the change has lines that the round before never saw. And
	// Git may have pruned the earlier tree. Either way the whole change is given.
	if last != nil && last.Base == snapshot.Base && earlier.Conversation != "" {
		if since, err := s.repository.Diff(ctx, last.Tree, snapshot.Tree); err == nil && review.StandsFor(since, snapshot.Change) {
			brief.Change, brief.Since = since, true
		}
	}
	r.prompts = review.Prompts(brief)
	return r, refusal
}

// runRound gets one reviewer's opinions, in the job's own conversation.
func (c *call) runRound(ctx context.Context, job *jobs.Job, s *subject, r round, dir string) ([]review.Opinion, *result.Result) {
	if job.Record.Runs != r.runs {
		return nil, result.Failure(sessions.Overtaken(job.Record.Handle))
	}
	this := wholeRound{Key: r.key, Base: s.snapshot.Base, Tree: s.snapshot.Tree, Fresh: r.runs == 0}
	var outcome *result.Result
	if r.repeat != nil {
		this = *r.repeat
		outcome = &result.Result{Answer: summarize(this.Opinions), Backend: r.plan.Traits.ID, Model: this.Model}
		outcome.Notice("No model turn: these findings are from an earlier review of this very change. The checks ran again.")
	} else {
		this.Opinions, outcome = c.assess(ctx, job, assessment{
			plan: r.plan, first: c.ownThread(job), prompts: r.prompts, dir: dir, repository: s.repository, tree: s.snapshot.Tree,
		})
		this.Model = outcome.Model
	}

	memory := memoryOf(*job.Record)
	memory.Scope, memory.Given, memory.From = s.snapshot.Scope, s.given, s.from
	if outcome.Error == nil {
		// This round's findings are in no whole round yet, so none may be repeated.
		memory.Whole = nil
		memory.Open = review.Merge(append([]review.Opinion{{Assessment: &review.Assessment{Findings: memory.Open}}}, this.Opinions...))
	}
	if job.Record.Conversation != "" || outcome.Error == nil {
		memory.storeIn(job.Record)
	}
	if review.Whole(this.Opinions) {
		// What a reviewer read while files were changing says nothing of the snapshot.
		s.whenStable(func() {
			memory.Open, memory.Whole = review.Merge(this.Opinions), &this
			if memory.storeIn(job.Record); this.Fresh {
				c.engine.sessions.Tag(c.workspace.Root, r.key, job.Record.Handle)
			}
		})
	}
	return this.Opinions, outcome
}
