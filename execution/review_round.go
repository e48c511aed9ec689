package execution

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/models"
	"coagent8/review"
	"coagent8/sessions"
)

// reviewMemory is a session's last whole review. Failed and partial ones are not
// kept, so nothing is ever built on them.
type reviewMemory struct {
	// Key is equal for two requests that must get the same findings.
	Key      string           `json:"key"`
	Scope    string           `json:"scope"`
	Base     string           `json:"base"`
	Tree     string           `json:"tree"`
	Model    string           `json:"model"`
	Opinions []review.Opinion `json:"opinions"`
	// FollowUp says that the reviewer may have heard rebuttals, so that this must
	// not stand in for a fresh review.
	FollowUp bool `json:"follow_up,omitempty"`
}

func memoryOf(record sessions.Record) reviewMemory {
	var memory reviewMemory
	if json.Unmarshal(record.Review, &memory) != nil || !review.Whole(memory.Opinions) {
		return reviewMemory{}
	}
	return memory
}

// round is one reviewer's share of a review.
type round struct {
	plan turn.Plan
	key  string
	// prompts has one for each part, unless repeat is set.
	prompts []string
	repeat  *reviewMemory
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
	plan, err := c.planner.Plan(ctx, want)
	if err != nil {
		return round{}, err
	}
	snapshot := s.snapshot
	facts := []string{snapshot.Base, snapshot.Tree, snapshot.Scope, s.request.Instructions, plan.Traits.ID, plan.Model, plan.Effort}
	r := round{plan: plan, key: fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", facts))), runs: earlier.Runs}

	memory := memoryOf(earlier)
	if earlier.Handle == "" {
		if same := memoryOf(c.engine.sessions.Tagged(c.workspace.Root, r.key)); same.Key == r.key && !same.FollowUp {
			memory = same
		}
	}
	if memory.Key == r.key {
		r.repeat = &memory
		return r, nil
	}
	brief := review.Brief{Scope: snapshot.Scope, Change: snapshot.Change, Instructions: s.request.Instructions}
	if memory.Key != "" {
		brief.Earlier = review.Merge(memory.Opinions)
	}
	// From another base, the change has lines that the round before never saw. And
	// Git may have pruned the earlier tree. Either way the whole change is given.
	if memory.Base == snapshot.Base && earlier.Conversation != "" {
		if since, err := s.repository.Diff(ctx, memory.Tree, snapshot.Tree); err == nil && review.CheckSize(since) == nil {
			brief.Change, brief.Since = since, true
		}
	}
	r.prompts = review.Prompts(brief)
	return r, nil
}

// runRound gets one reviewer's opinions, in the job's own conversation.
func (c *call) runRound(ctx context.Context, job *jobs.Job, s *subject, r round, dir string) ([]review.Opinion, *result.Result) {
	if job.Record.Runs != r.runs {
		return nil, result.Failure(sessions.Overtaken(job.Record.Handle))
	}
	memory := reviewMemory{Key: r.key, Scope: s.snapshot.Scope, Base: s.snapshot.Base, Tree: s.snapshot.Tree, FollowUp: r.runs > 0}
	var outcome *result.Result
	if r.repeat != nil {
		memory = *r.repeat
		outcome = &result.Result{Answer: summarize(memory.Opinions), Backend: r.plan.Traits.ID, Model: memory.Model}
		outcome.Notice("No model turn: these findings are from an earlier review of this very change. The checks ran again.")
	} else {
		memory.Opinions, outcome = c.assess(ctx, job, assessment{
			plan: r.plan, first: c.ownThread(job), prompts: r.prompts, dir: dir, repository: s.repository, tree: s.snapshot.Tree,
		})
		memory.Model = outcome.Model
	}
	if !review.Whole(memory.Opinions) {
		return memory.Opinions, outcome
	}
	// What a reviewer read while files were changing says nothing of the snapshot.
	s.whenStable(func() {
		job.Record.Review, _ = json.Marshal(memory) // Our own types always encode.
		if r.runs == 0 {
			c.engine.sessions.Tag(c.workspace.Root, r.key, job.Record.Handle)
		}
	})
	return memory.Opinions, outcome
}
