package reviewing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace"
)

// Assignment is one reviewer's reading of a tree, which Dir holds.
type Assignment struct {
	Plan turn.Plan
	// First is the conversation of the first part. Each other part gets a new one.
	First      call.Thread
	Asks       review.Asks
	Prompts    []string
	Dir        string
	Repository *workspace.Repository
	Tree       string
	// Past, if it has a Base, is laid out for the reviewer to read.
	Past workspace.Past

	readable []string
}

// Assessed has an opinion for each part.
type Assessed struct {
	Opinions []review.Opinion
	// Result has the summaries and the usage, and an error only if every part failed.
	Result *result.Result
	// OverBudget says that a part's turn, or its repair, was refused for its cost.
	OverBudget bool
	// Moved is the plan that a part failed over to, if any did.
	Moved *turn.Plan
	// Voices has one for each opinion.
	Voices []Voice
}

// Voice is the conversation in which an opinion was given.
type Voice struct {
	Plan turn.Plan
	On   call.Thread
}

// Assess reviews the parts side by side.
func Assess(ctx context.Context, step *call.Step, a Assignment) Assessed {
	name := func(part int) string {
		if len(a.Prompts) == 1 {
			return ""
		}
		return fmt.Sprintf("part %d", part+1)
	}
	reach := a.widen(ctx, step)
	defer reach.release()
	a.readable = reach.folders
	moved := make([]*turn.Plan, len(a.Prompts))
	voices := make([]Voice, len(a.Prompts))
	parts := fanout.Run(a.Prompts, func(i int, prompt string) (call.Shaped[review.Assessment], error) {
		on := a.First
		if i > 0 {
			on = call.NewThread(on.Label)
		}
		if name(i) != "" {
			on.Label += name(i) + ", "
		}
		answer := a.assessPart(ctx, step, on, prompt+reach.note)
		moved[i] = step.Moved(on)
		voices[i] = Voice{*cmp.Or(moved[i], &a.Plan), on}
		return answer, nil
	})

	assessed := Assessed{Result: new(result.Result), Moved: cmp.Or(moved...), Voices: voices}
	spent := make([]*result.Result, len(parts))
	for i, part := range parts {
		opinion := review.Opinion{Name: name(i)}
		switch spent[i] = cmp.Or(part.Value.Result, result.Failure(part.Err)); {
		case spent[i].Error != nil:
			opinion.Fault = string(spent[i].Error.Code)
		case part.Value.Invalid != nil:
			opinion.Fault = text.Clip(part.Value.Invalid.Error(), 200)
		default:
			opinion.Assessment = &part.Value.Value
		}
		assessed.Opinions, assessed.OverBudget = append(assessed.Opinions, opinion), assessed.OverBudget || part.Value.OverBudget
	}
	assessed.sum(spent)
	return assessed
}

func (a Assessed) sum(parts []*result.Result) {
	total := a.Result
	total.Answer = Summarize(a.Opinions)
	answered := slices.ContainsFunc(parts, func(part *result.Result) bool { return part.Error == nil })
	for i, part := range parts {
		total.Absorb(part)
		if a.Opinions[i].Assessment == nil && part.Answer != "" {
			// It was paid for, and may still help a person.
			total.Answer = strings.TrimSpace(total.Answer + "\n\n" + part.Answer)
		}
		if !answered {
			total.Error = cmp.Or(total.Error, part.Error)
		} else if part.Error != nil {
			total.Warn(a.Opinions[i].Name + ": " + part.Error.Error())
		}
	}
}

func (a Assignment) assessPart(ctx context.Context, step *call.Step, on call.Thread, prompt string) call.Shaped[review.Assessment] {
	answer := call.Structured(ctx, step, a.Plan, on, turn.Input{Dir: a.Dir, Prompt: prompt, Schema: a.Asks.Schema(), Briefed: true, Readable: a.readable},
		call.Shape[review.Assessment]{Parse: review.Parse, Repair: a.Asks.RepairPrompt})
	if answer.Result.Error != nil || answer.Invalid != nil {
		return answer
	}
	if a.Asks.Suspicions {
		answer.Value.Suspect()
	}
	// A finding whose place cannot be looked up is shown as the reviewer gave it.
	findings := answer.Value.Findings
	if lines, err := a.Repository.Lines(ctx, a.Tree, review.Paths(findings, a.Dir)); err == nil {
		review.Place(findings, a.Dir, lines)
	}
	return answer
}

// Summarize joins the reviewers' summaries.
func Summarize(opinions []review.Opinion) string {
	var summaries []string
	for _, opinion := range opinions {
		if opinion.Assessment != nil {
			summaries = append(summaries, strings.TrimPrefix(opinion.Name+": ", ": ")+opinion.Assessment.Summary)
		}
	}
	return strings.Join(summaries, "\n\n")
}
