package execution

import (
	"context"
	"strings"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/sessions"
)

// runPanelReview has every member read one snapshot, whose checks run once.
func (c *call) runPanelReview(ctx context.Context, job *jobs.Job, task work, s *subject, seats []seat) *result.Result {
	reviewMemory{Scope: s.snapshot.Scope, Given: s.given, From: s.from}.storeIn(job.Record)
	var panel *sitting
	outcome := guarded(func() *result.Result {
		return c.runReview(ctx, job, s, func(ctx context.Context, dir string) ([]review.Opinion, *result.Result) {
			byMember := make([][]review.Opinion, len(seats))
			panel = c.convene(ctx, job, task, seats, func(ctx context.Context, p *sitting, i int) {
				byMember[i], p.outcomes[i] = c.runRound(ctx, p.jobs[i], s, seats[i].round, dir)
				// One member can block by itself. READY is only the panel's to say.
				p.outcomes[i].Findings = review.Groups(byMember[i])
				if own := (review.Evidence{Change: s.snapshot.Change, Opinions: byMember[i]}); review.Decide(own).Verdict != review.Ready {
					p.outcomes[i].Decide(own)
				}
				p.outcomes[i].Notice("This is one member's part. The checks and the verdict are the panel's: %s", c.handle)
				record := p.jobs[i].Record
				c.finish(p.outcomes[i])
				p.end(i)
				// Only the end of the review shows what the member may build on.
				s.whenStable(func() { c.keepReview(ctx, record) })
			})
			total := panel.total()
			var all []review.Opinion
			for i, opinions := range byMember {
				if len(opinions) == 0 {
					opinions = []review.Opinion{{Fault: string(contract.AsError(panel.outcomes[i].Err()).Code)}}
				}
				for _, opinion := range opinions {
					opinion.Member, opinion.Name = seats[i].name, strings.TrimSpace(seats[i].name+" "+opinion.Name)
					all = append(all, opinion)
				}
				if seats[i].round.repeat != nil {
					total.Notice("No model turn for %s: its findings are from an earlier review of this very change.", seats[i].name)
				}
			}
			return all, total
		})
	})
	if panel == nil {
		return outcome
	}
	return panel.adjourn(ctx, outcome)
}

// keepReview stores what a member has learnt since its job ended. Without it, the
// member's next round only reads the whole change again.
func (c *call) keepReview(ctx context.Context, learnt *sessions.Record) {
	_, _ = c.engine.jobs.Edit(ctx, learnt.Workspace, learnt.Handle, func(stored *sessions.Record) error {
		if stored.Runs == learnt.Runs && stored.Ended == "" {
			stored.Review = learnt.Review
		}
		return nil
	})
}
