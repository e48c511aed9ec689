// Package consulting is the flow of a consult: one read-only turn for each agent asked.
package consulting

import (
	"context"
	"encoding/json"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/panel"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/models"
)

// ConsultRequest asks another agent a question. Only Proposal is required.
type ConsultRequest struct {
	call.Common
	Proposal string
	// TaskType is one of TaskTypes.
	TaskType string
	// ContextFiles are paths in the workspace, for the agent to read first.
	ContextFiles []string
	Questions    []string
	// Panel lists 2 to 5 of [role=]backend[:model], who answer at once.
	Panel []string
	// From is the handle of a session whose request and result the agent is given.
	From string
	// Schema is a JSON Schema that the answer must fit. The result then has the value.
	Schema json.RawMessage `json:",omitempty"`
}

type flow struct {
	*call.Step
	// asked is the request as a session's history has it.
	prompt, asked string
	panel         *panel.Panel
	form          *form
}

// Open checks the request, and writes its prompt.
func Open(_ context.Context, step *call.Step, request ConsultRequest) (call.Flow, error) {
	f := &flow{Step: step, asked: strings.Join(append([]string{request.Proposal}, request.Questions...), "\n")}
	var err error
	if f.prompt, err = prompt(request, step.Workspace, step.Session.Kind == call.ConsultKind); err != nil {
		return nil, err
	}
	if strings.TrimSpace(request.From) != "" {
		earlier, err := step.Recall(request.From)
		if err != nil {
			return nil, err
		}
		f.prompt += "\n\n" + call.Retell(earlier)
	}
	if f.form, err = newForm(request.Schema); err != nil {
		return nil, err
	} else if f.form != nil {
		f.prompt += "\n\n" + f.form.demand()
	}
	if f.panel, err = panel.Gather(step, call.ConsultKind, request.Common, request.Panel); err != nil {
		return nil, err
	}
	if err := f.panel.Cast(step.Roles(), call.ConsultKind, request.Role); err != nil {
		return nil, err
	}
	for _, member := range f.panel.Members {
		if err := turn.CheckPrompt(f.promptOf(member)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// promptOf repeats the role in a follow-up, since a CLI may have shortened the conversation.
func (f *flow) promptOf(member *panel.Member) string {
	if member.Step == nil || member.Step.Role.Name == "" {
		return f.prompt
	}
	return member.Step.Role.Prompt() + "\n\n" + f.prompt
}

func (f *flow) Plan(ctx context.Context) (call.Plan, error) {
	needs, err := f.panel.Plan(ctx, func(ctx context.Context, _ int, member *panel.Member) (_ []models.Need, err error) {
		member.Plan, err = f.Planner.Plan(ctx, member.Want)
		if err == nil && f.Meter != nil {
			err = member.Plan.NeedsPrice("max_cost_usd")
		}
		return member.Plan.Needs, err
	})
	return call.Plan{Needs: needs, Kind: call.ConsultKind, Request: f.asked, Lead: f.panel.Lead()}, err
}

func (f *flow) Run(ctx context.Context) *result.Result {
	readable := f.Readable(f.Workspace.Root)
	total := f.panel.Run(ctx, call.ConsultKind, f.asked, func(ctx context.Context, _ int, member *panel.Member) *result.Result {
		input := turn.Input{Dir: f.Workspace.Root, Prompt: f.promptOf(member), Readable: readable}
		if f.form != nil {
			return f.form.ask(ctx, member, input)
		}
		return member.Step.Converse(ctx, member.Plan, member.Step.OwnThread(""), input).Result
	})
	return f.panel.Conclude(ctx, total)
}
