// Package briefing gathers what an agent should know of a project: its rules, and the
// history of a change.
package briefing

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"coagent8/execution/internal/fanout"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace"
)

const (
	maxCommits = 50
	maxMessage = 2 << 10
	maxHistory = 8 << 10
)

// Subject is a change between two trees.
type Subject struct {
	Base, Tree string
	Change     workspace.Change
	// From and To bound its commits, if it has any.
	From, To string
}

// Of is a snapshot as a Subject.
func Of(snapshot *workspace.Snapshot) Subject {
	from, to := snapshot.Commits()
	return Subject{Base: snapshot.Base, Tree: snapshot.Tree, Change: snapshot.Change, From: from, To: to}
}

// Gather reads a change's rules and history, side by side. All its reviewers share the result.
func Gather(ctx context.Context, repo *workspace.Repository, subject Subject) (review.Background, error) {
	awaitLog := fanout.Start(func() ([]string, error) { return repo.Messages(ctx, subject.From, subject.To, maxCommits+1) })
	rules, err := collect(reviewFiles(subject.Change), func(names []string) (files, error) {
		return repo.RulesAt(ctx, subject.Base, subject.Tree, names)
	})
	messages, logErr := awaitLog()
	return review.Background{Rules: rules, Commits: history(messages)}, cmp.Or(err, logErr)
}

// reviewFiles names the rule files that may bear on a change, those with the first
// claim on the room first.
func reviewFiles(change workspace.Change) (names []string) {
	var changed []string
	for _, file := range change.Files {
		changed = append(changed, path.Dir(file.Path), path.Dir(file.OldPath))
	}
	folders := downTo(changed...)
	for _, folder := range folders {
		names = append(names, path.Join(folder, "REVIEW.md"))
	}
	for _, folder := range folders {
		names = append(names, path.Join(folder, "AGENTS.md"), path.Join(folder, "CLAUDE.md"))
	}
	return names
}

// downTo lists the top, the given folders and those between, shallowest first.
func downTo(folders ...string) []string {
	depths := map[string]int{".": -1}
	for _, folder := range folders {
		for folder = path.Clean(folder); depths[folder] == 0; folder = path.Dir(folder) {
			depths[folder] = strings.Count(folder, "/") + 1
		}
	}
	return slices.SortedFunc(maps.Keys(depths), func(a, b string) int { return cmp.Or(depths[a]-depths[b], cmp.Compare(a, b)) })
}

func history(messages []string) string {
	var kept []string
	room := maxHistory
	for i, message := range messages {
		message = text.Clip(plain(message), maxMessage)
		if room -= len(message); room < 0 || i == maxCommits {
			kept = append(kept, "(Earlier commits are left out.)")
			break
		}
		kept = append(kept, message)
	}
	return strings.Join(kept, "\n\n")
}

// Instructions is the end of a first prompt, with the files that a CLI would have loaded
// if the user had started it in folder. In each folder from root down to that one, it loads
// the first that it finds of oneOf, and all of also.
func Instructions(root, folder string, oneOf, also []string) string {
	var names []string
	for _, folder := range downTo(folder) {
		for _, name := range oneOf {
			if name = path.Join(folder, name); len(inFolder(root, []string{name}).Given) > 0 {
				names = append(names, name)
				break
			}
		}
		for _, name := range also {
			names = append(names, path.Join(folder, name))
		}
	}
	if rules := inFolder(root, names).String(); rules != "" {
		return "\n\nThe project's own conventions follow. Folders below may have such files of their own. " +
			"Where they differ from what you were asked above, that comes first.\n" + rules
	}
	return ""
}

func inFolder(root string, names []string) review.Rules {
	rules, _ := collect(names, func(names []string) (files, error) { return workspace.RulesIn(root, names), nil }) // Only read can fail.
	return rules
}
