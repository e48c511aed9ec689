package reviewing

import (
	"context"
	"slices"

	"coagent8/execution/internal/checking"
	"coagent8/execution/jobs"
	"coagent8/review"
	"coagent8/workspace"
)

// Identify gives the findings about a tree their ids, and marks those that are dismissed
// now.
func Identify(ctx context.Context, repository *workspace.Repository, tree string, opinions []review.Opinion, dismissed, earlier []review.Finding) []review.Opinion {
	var paths []string
	for _, finding := range review.Merge(opinions) {
		paths = append(paths, finding.File)
	}
	slices.Sort(paths)
	texts, err := repository.Texts(ctx, tree, slices.Compact(paths))
	if err != nil {
		dismissed = nil // No line can be shown to be the same.
	}
	return review.Identify(opinions, slices.Concat(dismissed, marked(earlier, nil)), func(finding review.Finding) string {
		if lines := texts[finding.File]; finding.Line > 0 && finding.Line <= len(lines) {
			return lines[finding.Line-1]
		}
		return ""
	})
}

// marked brings stored findings up to date with what is dismissed, and leaves out those that were only listed.
func marked(findings, dismissed []review.Finding) []review.Finding {
	findings = slices.DeleteFunc(slices.Clone(findings), review.Finding.Idle)
	for i, finding := range findings {
		findings[i].Dismissed = ""
		for _, accepted := range dismissed {
			if accepted.ID == finding.ID && accepted.Severity <= finding.Severity {
				findings[i].Dismissed = accepted.Dismissed
			}
		}
	}
	return findings
}

// Unsettled is what a stored review leaves to do: its findings that are not dismissed,
// and the commands that it ran.
func Unsettled(earlier jobs.Recalled, dismissed []review.Finding) ([]review.Finding, checking.Commands) {
	known := memoryOf(earlier.Record)
	findings := known.Open
	if len(earlier.Record.Members) > 0 {
		findings = review.Unfold(earlier.Result.Findings)
	}
	if len(known.Ran.Checks) == 0 {
		known.Ran = known.Given // An earlier coagent8 kept only these.
	}
	return slices.DeleteFunc(marked(findings, dismissed), func(finding review.Finding) bool { return finding.Dismissed != "" }), known.Ran
}

// progress is nil in a first round.
func (f *flow) progress(opinions []review.Opinion) *review.Progress {
	if !slices.ContainsFunc(f.rounds, func(r round) bool { return r.earlier != nil }) {
		return nil
	}
	var earlier []review.Finding
	for _, r := range f.rounds {
		earlier = append(earlier, r.earlier...)
	}
	if hasID(earlier, "") {
		return nil // The first release stored them, and they cannot be told again.
	}
	return review.Compare(earlier, opinions)
}

func hasID(findings []review.Finding, id string) bool {
	return slices.ContainsFunc(findings, func(finding review.Finding) bool { return finding.ID == id })
}

func excused(dismissed []review.Finding, change workspace.Change, opinions []review.Opinion) (ids []string) {
	for _, accepted := range dismissed {
		if !hasID(review.Merge(opinions), accepted.ID) && slices.ContainsFunc(change.Files, func(file workspace.File) bool { return file.Path == accepted.File }) {
			ids = append(ids, accepted.ID)
		}
	}
	return ids
}

// undone says that a round rests on a dismissal which the user has taken back.
func (r wholeRound) undone(dismissed []review.Finding) bool {
	return slices.ContainsFunc(r.Excused, func(id string) bool { return !hasID(dismissed, id) })
}
