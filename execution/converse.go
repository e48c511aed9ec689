package execution

import (
	"cmp"
	"context"

	"coagent8/execution/jobs"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// thread is one conversation of a job.
type thread struct {
	// label starts each line of progress.
	label string
	// conversation is the CLI's id for it, which is empty before the first turn.
	conversation *string
	// own marks the session's own conversation, whose text is saved as it arrives.
	own bool
}

func (c *call) ownThread(job *jobs.Job) thread {
	return thread{conversation: &job.Record.Conversation, own: true}
}

// progress tells the caller, and any process that awaits the job.
func (c *call) progress(job *jobs.Job, line string) {
	job.Emit(contract.Event{Kind: contract.EventActivity, Text: c.caller.report(line)})
}

// converse runs the next turn of a conversation.
func (c *call) converse(ctx context.Context, job *jobs.Job, plan turn.Plan, on thread, input turn.Input) turn.Done {
	label := on.label + plan.Traits.ID + ": "
	c.progress(job, label+"starting")
	last := contract.EventStarted
	input.Resume, input.Hold, input.Grace = *on.conversation, job.Hold(), c.grace
	input.Emit = func(event contract.Event) {
		if on.own && event.Kind != contract.EventActivity {
			job.Emit(event)
		}
		switch {
		case event.Kind == contract.EventStarted:
			c.progress(job, label+"thinking")
		case event.Kind == contract.EventActivity:
			job.Note(sessions.Activity, on.label+event.Text)
			c.progress(job, label+event.Text)
		case last != contract.EventText:
			c.progress(job, label+"writing")
		}
		last = event.Kind
	}
	done := c.engine.runner.Run(ctx, plan, input)
	*on.conversation = cmp.Or(done.Conversation, *on.conversation)
	return done
}
