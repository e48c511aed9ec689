package call

import (
	"cmp"
	"context"
	"time"

	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// Thread is one conversation of a step.
type Thread struct {
	// Label starts each line of progress.
	Label string
	// conversation is the CLI's id for it, which is empty before the first turn.
	conversation *string
	// own marks the session's own conversation, whose text is saved as it arrives.
	own bool
}

// OwnThread is the conversation that the session's handle continues.
func (s *Step) OwnThread(label string) Thread {
	return Thread{Label: label, conversation: &s.Job.Record.Conversation, own: true}
}

// NewThread is a conversation that ends with the call.
func NewThread(label string) Thread { return Thread{Label: label, conversation: new(string)} }

// Moved is the plan that a conversation has failed over to, or nil.
func (s *Step) Moved(on Thread) *turn.Plan {
	if moved, ok := s.moved.Load(on.conversation); ok {
		return new(moved.(turn.Plan))
	}
	return nil
}

// Converse runs the next turn of a conversation. Every turn of a call goes through it.
func (s *Step) Converse(ctx context.Context, plan turn.Plan, on Thread, input turn.Input) turn.Done {
	defer s.Time(ctx, Turns)()
	plan = *cmp.Or(s.Moved(on), &plan)
	label := on.Label + plan.Traits.ID + ": "
	s.Progress(label + "starting")
	last := contract.EventStarted
	input.Resume, input.Hold, input.Grace, input.Meter = *on.conversation, s.Job.Hold(), time.Duration(s.Grace), s.Meter
	input.Folder = s.CallerFolder()
	input.Emit = func(event contract.Event) {
		if on.own && event.Kind != contract.EventActivity {
			s.Job.Emit(event)
		}
		switch {
		case event.Kind == contract.EventStarted:
			s.Progress(label + "thinking")
		case event.Kind == contract.EventActivity:
			s.Job.Note(sessions.Activity, on.Label+event.Text)
			s.Progress(label + event.Text)
		case last != contract.EventText:
			s.Progress(label + "writing")
		}
		last = event.Kind
	}
	done := s.Planner.Run(ctx, plan, input, func(next turn.Plan) {
		s.moved.Store(on.conversation, next)
		if on.own {
			s.Job.Move(next.Traits.ID, next.Model, next.Effort)
		}
		label = on.Label + next.Traits.ID + ": "
		s.Announce(label + "taking over after a rate limit")
	})
	*on.conversation = cmp.Or(done.Conversation, *on.conversation)
	return done
}

// Shape is how to read an answer that must fit Input.Schema, and how to ask again.
type Shape[T any] struct {
	Parse  func(answer string) (T, error)
	Repair func(fault error) string
}

// Shaped is the end of a structured turn.
type Shaped[T any] struct {
	// Result has the first answer's text, the usage of both turns, and the error of either.
	Result     *result.Result
	OverBudget bool
	// Value is set unless there is an error, or the answer is still Invalid.
	Value   T
	Invalid error
}

// Structured runs a turn, and asks once for the repair of an answer that is not valid.
func Structured[T any](ctx context.Context, s *Step, plan turn.Plan, on Thread, input turn.Input, shape Shape[T]) Shaped[T] {
	first := s.Converse(ctx, plan, on, input)
	shaped := Shaped[T]{Result: first.Result, OverBudget: first.OverBudget}
	if first.Error != nil {
		return shaped
	}
	if shaped.Value, shaped.Invalid = shape.Parse(first.Raw); shaped.Invalid == nil || *on.conversation == "" {
		return shaped
	}
	input.Prompt = shape.Repair(shaped.Invalid)
	repair := s.Converse(ctx, plan, on, input)
	shaped.Result.Absorb(repair.Result)
	shaped.Result.Error, shaped.OverBudget = repair.Error, repair.OverBudget
	if repair.Error == nil {
		shaped.Value, shaped.Invalid = shape.Parse(repair.Raw)
	}
	return shaped
}
