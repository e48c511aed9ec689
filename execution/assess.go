package execution

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace"
)

// assessment is one reviewer's reading of a tree, which dir holds.
type assessment struct {
	plan turn.Plan
	// first is the conversation of the first part. Each other part gets a new one.
	first      thread
	prompts    []string
	dir        string
	repository *workspace.Repository
	tree       string
}

// assess reviews the parts side by side. The result has the summaries and the
// usage, and an error only if every part failed.
func (c *call) assess(ctx context.Context, job *jobs.Job, a assessment) ([]review.Opinion, *result.Result) {
	opinions := make([]review.Opinion, len(a.prompts))
	spent := make([]*result.Result, len(a.prompts))
	var reading sync.WaitGroup
	for i, prompt := range a.prompts {
		on := a.first
		if i > 0 {
			on = thread{label: on.label, conversation: new(string)}
		}
		name := ""
		if len(a.prompts) > 1 {
			name = fmt.Sprintf("part %d", i+1)
			on.label += name + ", "
		}
		reading.Go(func() {
			spent[i] = guarded(func() (outcome *result.Result) {
				opinions[i], outcome = c.assessPart(ctx, job, a, on, prompt)
				return outcome
			})
			if opinions[i].Name = name; spent[i].Error != nil {
				opinions[i].Fault = string(spent[i].Error.Code)
			}
		})
	}
	reading.Wait()

	outcome := &result.Result{Answer: summarize(opinions)}
	answered := slices.ContainsFunc(spent, func(part *result.Result) bool { return part.Error == nil })
	for i, part := range spent {
		outcome.Absorb(part)
		if opinions[i].Assessment == nil && part.Answer != "" {
			// It was paid for, and may still help a person.
			outcome.Answer = strings.TrimSpace(outcome.Answer + "\n\n" + part.Answer)
		}
		if !answered {
			outcome.Error = cmp.Or(outcome.Error, part.Error)
		} else if part.Error != nil {
			outcome.Warn(opinions[i].Name + ": " + part.Error.Error())
		}
	}
	return opinions, outcome
}

// assessPart asks once for the repair of an answer that is not valid.
func (c *call) assessPart(ctx context.Context, job *jobs.Job, a assessment, on thread, prompt string) (review.Opinion, *result.Result) {
	input := turn.Input{Dir: a.dir, Prompt: prompt, Schema: review.Schema()}
	first := c.converse(ctx, job, a.plan, on, input)
	if first.Error != nil {
		return review.Opinion{}, first.Result
	}
	answer, err := review.Parse(first.Raw)
	if err != nil && *on.conversation != "" {
		input.Prompt = review.RepairPrompt(err)
		repair := c.converse(ctx, job, a.plan, on, input)
		if first.Absorb(repair.Result); repair.Error != nil {
			first.Error = repair.Error
			return review.Opinion{}, first.Result
		}
		answer, err = review.Parse(repair.Raw)
	}
	if err != nil {
		return review.Opinion{Fault: text.Clip(err.Error(), 200)}, first.Result
	}
	// A finding whose place cannot be looked up is shown as the reviewer gave it.
	if lines, err := a.repository.Lines(ctx, a.tree, review.Paths(answer.Findings, a.dir)); err == nil {
		review.Place(answer.Findings, a.dir, lines)
	}
	return review.Opinion{Assessment: &answer}, first.Result
}

func summarize(opinions []review.Opinion) string {
	var summaries []string
	for _, opinion := range opinions {
		if opinion.Assessment != nil {
			summaries = append(summaries, strings.TrimPrefix(opinion.Name+": ", ": ")+opinion.Assessment.Summary)
		}
	}
	return strings.Join(summaries, "\n\n")
}

// guarded turns a panic into a failed result.
func guarded(run func() *result.Result) (outcome *result.Result) {
	var bug error
	defer func() {
		if bug != nil {
			outcome = result.Failure(bug)
		}
	}()
	defer contract.Recover(&bug)
	return run()
}
