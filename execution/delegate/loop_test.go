package delegate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// scripted steps give a tree for each round. Words in its name say how it fares.
type scripted struct {
	trees []string
	round int
	// did has a letter for each step: Work, Record, Check and reView.
	did     string
	prompts []string
	earlier []int
}

var errBroken = contract.Errorf(contract.ProcessError, "It broke.")

func (s *scripted) has(word string) bool {
	return slices.Contains(strings.Fields(s.trees[s.round]), word)
}

func (s *scripted) step(letter string) error {
	switch s.did += letter; {
	case s.has(letter + "-breaks"):
		return errBroken
	case s.has(letter + "-costs"):
		return ErrBudget
	}
	return nil
}

func (s *scripted) Work(_ context.Context, round int, prompt string) error {
	s.round, s.prompts = round, append(s.prompts, prompt)
	return s.step("W")
}

func (s *scripted) Record(context.Context) (Work, error) {
	work, file := Work{Tree: s.trees[s.round]}, workspace.File{Status: workspace.Modified, Path: "src/a", Patch: "+a\n"}
	switch {
	case s.has("outside"):
		file.Path = "docs/a"
	case s.has("binary"):
		file.Omitted = "binary"
	case s.has("marked"):
		work.Unresolved = []string{file.Path}
	case s.has("gap"):
		work.Tree, work.Change.Unread = strings.TrimSuffix(work.Tree, " gap"), []workspace.Gap{{Path: "link", Reason: "a link"}}
	}
	work.Change.Files, work.Change.TooLarge = []workspace.File{file}, s.has("huge")
	return work, s.step("R")
}

func (s *scripted) Check(context.Context, int, Work) ([]checks.Result, error) {
	check := checks.Result{Command: "test", Status: checks.Pass, Output: "its output", Unfixable: s.has("unfixable")}
	if s.has("failing") {
		check.Status = checks.Fail
	} else if s.has("unrun") {
		check.Status = checks.NotRun
	}
	return []checks.Result{check}, s.step("C")
}

func (s *scripted) Review(_ context.Context, _ int, _ Work, earlier []review.Finding) ([]review.Opinion, error) {
	s.earlier = append(s.earlier, len(earlier))
	answer := review.Assessment{Coverage: "COMPLETE", Verdict: review.Ready}
	for _, severity := range []string{"P1", "P3"} {
		if s.has(severity) {
			answer.Findings = append(answer.Findings, review.Finding{Severity: severity, File: "src/a", Problem: "its problem"})
		}
	}
	if s.has("partial") {
		answer.Coverage = "PARTIAL"
	}
	return []review.Opinion{{Assessment: &answer}}, s.step("V")
}

func usualOrder() Order {
	return Order{Prompt: "task", Scope: Scope{"src"}, Base: "base", Passed: "passed", Start: "start", Reviewed: true, MaxRounds: 2}
}

func TestLoop(t *testing.T) {
	noPrompt := func(o *Order) { o.Prompt, o.Passed = "", "" }
	for _, c := range []struct {
		// trees are separated by commas. fed is part of the worker's last prompt.
		trees, did, want, fed string
		change                func(*Order)
	}{
		{"good", "WRCV", "passed 0 []", "task", nil},
		{"P3", "WRCV", "passed 0 []", "", nil},
		{"binary", "WRC", "review_blocked 0 [no file that a reviewer can read]", "", nil},
		{"huge", "WRC", "review_blocked 0 [the change is too large to review]", "", nil},
		{"P1", "WRC", "passed 0 []", "", func(o *Order) { o.Reviewed = false }},
		{"base", "WR", "no_changes 0 [the worker undid its earlier changes, so the patch is empty]", "", nil},
		{"base", "WR", "no_changes 0 [the worker changed no file]", "", func(o *Order) { o.Start = "base" }},
		{"passed", "WR", "no_changes 0 [the worker went back to the patch that had passed]", "", nil},
		{"start", "WRCV", "passed 0 []", "", nil},
		{"failing,good", "WRCWRCV", "passed 1 []", "its output", nil},
		{"P1,good", "WRCVWRCV", "passed 1 []", "its problem", nil},
		{"outside,good", "WRWRCV", "passed 1 []", "outside the scope: docs/a", nil},
		{"marked,good", "WRWRCV", "passed 1 []", "leave no conflict marker", nil},
		{"good gap,good", "WRWRCV", "passed 1 []", "cannot carry these: link", nil},
		{"passed gap", "WR", "out_of_scope 0 [no patch can carry link [a link]]", "", func(o *Order) { o.MaxRounds = 0 }},
		{"marked", "WR", "checks_failed 0 [unresolved conflicts: src/a]", "", func(o *Order) { o.MaxRounds = 0 }},
		{"failing 1,failing 2,failing 3", "WRCWRCWRC", "checks_failed 2 [check failed: test]", "", nil},
		{"failing unfixable", "WRC", "checks_failed 0 [check failed: test]", "", nil},
		{"unrun", "WRC", "checks_failed 0 [check not run: test]", "", nil},
		{"partial", "WRCV", "review_blocked 0 [the reviewer reported partial coverage]", "", nil},
		{"failing,failing", "WRCWR", "stalled 1 [the last round brought nothing new check failed: test]", "", nil},
		{"P1,failing,P1", "WRCVWRCWR", "stalled 2 [the last round brought nothing new 1 P1 finding]", "", nil},
		{"failing,base", "WRCWR", "stalled 1 [the last round brought nothing new]", "", nil},
		{"failing,W-costs", "WRCW", "budget_spent 0 [max_cost_usd is reached check failed: test]", "", nil},
		{"V-costs", "WRCV", "budget_spent 0 [max_cost_usd is reached]", "", nil},
		{"W-breaks", "WR", "failed 0 [PROCESS_ERROR]", "", nil},
		{"R-breaks", "WR", "failed 0 [PROCESS_ERROR]", "", nil},
		{"C-breaks", "WRC", "failed 0 [PROCESS_ERROR]", "", nil},
		{"V-breaks", "WRCV", "failed 0 [PROCESS_ERROR]", "", nil},
		{"passed", "RCV", "passed 0 []", "", noPrompt},
		{"failing,good", "RCWRCV", "passed 1 []", "its output", noPrompt},
	} {
		t.Run(c.trees, func(t *testing.T) {
			steps, order := &scripted{trees: strings.Split(c.trees, ",")}, usualOrder()
			if c.change != nil {
				c.change(&order)
			}
			report := Run(t.Context(), steps, order)
			if got := fmt.Sprintf("%s %d %s", report.Outcome, report.FixRounds, report.Reasons); got != c.want || steps.did != c.did {
				t.Errorf("got %q after %s, want %q after %s", got, steps.did, c.want, c.did)
			}
			if (report.Err != nil) != (report.Outcome == Failed) {
				t.Errorf("%s came with the error %v", report.Outcome, report.Err)
			}
			if c.fed != "" && !strings.Contains(steps.prompts[len(steps.prompts)-1], c.fed) {
				t.Errorf("the last of %q lacks %q", steps.prompts, c.fed)
			}
		})
	}
}

func TestFindingsOutlastARoundWithNoReview(t *testing.T) {
	steps := &scripted{trees: []string{"P1", "failing", "good"}}
	if Run(t.Context(), steps, usualOrder()); !slices.Equal(steps.earlier, []int{0, 1}) {
		t.Errorf("the reviews were given %v findings", steps.earlier)
	}
}
