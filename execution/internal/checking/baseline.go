package checking

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/pool"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// baseAllowance is for a cold build, beyond the time that the checks have just taken.
const baseAllowance = 2 * time.Minute

type baseKey struct{ tree, folder, command string }

// baseResult has no Status if nothing was learnt.
type baseResult struct {
	checks.Result
	lacks []string
}

// Compare is the second half of Private, for checks that ran in place.
func (r *Runner) Compare(ctx context.Context, subject Subject, commands Commands, results []checks.Result) {
	if !r.Config.Checks.Baseline || !slices.ContainsFunc(results, failedByItself) {
		return
	}
	if slot, err := r.lease(workspace.ForChecks); err == nil {
		defer slot.Release()
		commands.Prepare = ""
		r.compare(ctx, slot, subject, commands, results, nil)
	}
}

// failedByItself leaves out a check that ran out of time, or was stopped at the fence.
func failedByItself(result checks.Result) bool {
	return result.Status == checks.Fail && result.ExitCode != nil && !result.Unfixable
}

// compare says of each failed check whether it fails on the base too. Unless it passes
// there, it also says what the checkout lacks, which is nil for checks that ran in place.
func (r *Runner) compare(ctx context.Context, slot *pool.Slot, subject Subject, commands Commands, results []checks.Result, checkout *workspace.Furnished) {
	if len(results) != len(commands.Checks) {
		return // Prepare failed.
	}
	var lacks []string
	if checkout != nil {
		lacks = checkout.Lacks
	}
	key := func(i int) baseKey { return baseKey{subject.Base, commands.Folder, commands.Checks[i]} }
	unknown := 0
	for i, result := range results {
		if _, known := r.onBase[key(i)]; failedByItself(result) && !known {
			unknown = i + 1
		}
	}
	if unknown > 0 && r.Config.Checks.Baseline && subject.Base != subject.Tree {
		// Those before it run too, since one may build what it needs.
		before := commands
		before.Checks = commands.Checks[:unknown]
		if r.onBase == nil {
			r.onBase = map[baseKey]baseResult{}
		}
		for i, result := range r.runOnBase(ctx, slot, subject, before, results[:unknown]) {
			r.onBase[key(i)] = result
		}
	}
	for i := range results {
		result, base := &results[i], r.onBase[key(i)]
		switch {
		case !failedByItself(*result):
		case failedByItself(base.Result):
			result.FailsWithoutChange = true
			result.AddNote("It also fails without the change.")
			if result.Unfixable = notFound(*result) && notFound(base.Result); result.Unfixable {
				result.AddNote("A program that it needs was not found: install that, or mend the command.")
			}
			result.AddNote(r.lackNote(commands, slices.Concat(lacks, base.lacks)))
		case base.Status == checks.Pass:
			// Only what the change itself asks for can be amiss.
			result.AddNote(missing(slices.DeleteFunc(slices.Clone(lacks), func(lack string) bool { return slices.Contains(base.lacks, lack) })))
		case checkout != nil:
			result.AddNote(r.lackNote(commands, lacks))
		}
	}
}

// Try runs the checks on a variant of a tree on which they gave the results beside, such as
// that tree with other tests. A variant may hang, so one that takes far longer fails.
func (r *Runner) Try(ctx context.Context, label string, subject Subject, commands Commands, beside []checks.Result) (Outcome, error) {
	slot, err := r.lease(workspace.ForChecks)
	if err != nil {
		return Outcome{}, err
	}
	defer slot.Release()
	ran, err := r.runVariant(ctx, slot, label, subject, commands, beside)
	return Outcome{Results: ran.results, Unopened: ran.unopened, Opened: ran.opened}, cmp.Or(context.Cause(ctx), err)
}

func (r *Runner) runVariant(ctx context.Context, slot *pool.Slot, label string, subject Subject, commands Commands, beside []checks.Result) (privateRun, error) {
	var took time.Duration
	for _, result := range beside {
		took += time.Duration(result.DurationMS) * time.Millisecond
	}
	// The call has more to do.
	fair := 2*took + baseAllowance
	allowed := fair
	if deadline, limited := ctx.Deadline(); limited {
		allowed = min(allowed, time.Until(deadline)/2)
	}
	short := contract.Errorf(contract.Timeout, "Too little time was left to run the checks %s. Raise %s.", label, contract.TimeoutArgument)
	if allowed < took {
		return privateRun{}, short
	}
	ctx, stop := context.WithTimeout(ctx, allowed)
	defer stop()
	labelled := *r
	labelled.Progress = func(line string) { r.Progress(label + ", " + line) }
	ran, err := labelled.run(ctx, slot, subject, commands)
	// To be cut off before its fair time says nothing of the variant.
	if ctx.Err() != nil && allowed < fair && !slices.ContainsFunc(ran.results, failedByItself) {
		return privateRun{}, short
	}
	return ran, err
}

// runOnBase gives a result for each check, which is empty if nothing was learnt.
func (r *Runner) runOnBase(ctx context.Context, slot *pool.Slot, subject Subject, commands Commands, onTree []checks.Result) []baseResult {
	base := Subject{Base: subject.Base, Tree: subject.Base, OnPresent: subject.BaseIsPresent}
	ran, err := r.runVariant(ctx, slot, "without the change", base, commands, onTree)
	results := make([]baseResult, len(commands.Checks))
	if err == nil && len(ran.results) == len(results) {
		for i, result := range ran.results {
			results[i] = baseResult{result, ran.checkout.Lacks}
		}
	}
	return results
}

func notFound(result checks.Result) bool {
	if runtime.GOOS == "windows" {
		return *result.ExitCode == 9009 || strings.Contains(result.Output, "is not recognized as an internal or external command")
	}
	// Make gives its own status, and tells the shell's.
	return *result.ExitCode == 127 || strings.HasSuffix(strings.TrimSpace(result.Output), "] Error 127")
}

func (r *Runner) lackNote(commands Commands, lacks []string) string {
	if !r.Config.Checkouts.Carry && commands.Prepare == "" {
		return `A private checkout lacks ignored files such as installed dependencies. If it needs them, turn "checkouts.carry" on, or set "prepare" in .coagent8.json.`
	}
	slices.Sort(lacks)
	return missing(slices.Compact(lacks))
}

func missing(lacks []string) string {
	if len(lacks) == 0 {
		return ""
	}
	return security.Clean("The private checkout lacks " + text.List(lacks, 5) + ". To bring an ignored file along, name it in .worktreeinclude.")
}
