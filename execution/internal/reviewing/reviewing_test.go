package reviewing

import (
	"slices"
	"testing"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace"
)

func TestProjectEdits(t *testing.T) {
	const top, nested = ".coagent8.json", "api/.coagent8.json"
	for name, c := range map[string]struct {
		file          workspace.File
		from, inForce string
		warns         bool
	}{
		"another file":       {workspace.File{Status: workspace.Modified, Path: "a"}, "", "", false},
		"edited":             {workspace.File{Status: workspace.Modified, Path: top}, "api", "", true},
		"deleted":            {workspace.File{Status: workspace.Deleted, Path: top}, "", "", true},
		"renamed":            {workspace.File{Path: "a", OldPath: top}, "", "", true},
		"new, and in force":  {workspace.File{Status: workspace.Added, Path: top}, "", "", false},
		"new, and nearer":    {workspace.File{Status: workspace.Added, Path: nested}, "api", "", true},
		"above the one used": {workspace.File{Status: workspace.Modified, Path: top}, "api", "api", false},
		"another project's":  {workspace.File{Status: workspace.Modified, Path: nested}, "", "", false},
	} {
		if got := projectEdits(workspace.Change{Files: []workspace.File{c.file}}, c.from, c.inForce); (len(got) > 0) != c.warns {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOnlyNewFilesOfTheChecksAreExcused(t *testing.T) {
	made, changed := splitDrift([]workspace.File{
		{Status: workspace.Added, Path: "built"}, {Status: workspace.Added, Path: "typed"}, {Status: workspace.Modified, Path: "formatted"},
	}, func(file workspace.File) bool { return file.Path != "typed" })
	if !slices.Equal(made, []string{"built"}) || !slices.Equal(changed, []string{"A typed", "M formatted"}) {
		t.Errorf("got %q and %q", made, changed)
	}
}

func TestOnlyAWholeRoundIsRemembered(t *testing.T) {
	for stored, want := range map[string]bool{
		`{"whole":{"opinions":[{"assessment":{"coverage":"COMPLETE"}}]}}`: true,
		`{"whole":{"opinions":[{"assessment":{"coverage":"PARTIAL"}}]}}`:  false,
		`{"whole":{"opinions":[{"fault":"TIMEOUT"}]}}`:                    false,
		`{"whole":{}}`: false,
		`damaged`:      false,
	} {
		if got := memoryOf(sessions.Record{Review: []byte(stored)}).Whole != nil; got != want {
			t.Errorf("%s: got %v", stored, got)
		}
	}
}

func TestPartsFailOnlyTogether(t *testing.T) {
	failed := result.Failure(contract.Errorf(contract.Timeout, "Too late."))
	for _, second := range []*result.Result{failed, {Answer: "Prose."}} {
		assessed := Assessed{Result: new(result.Result), Opinions: []review.Opinion{{Name: "part 1"}, {Name: "part 2"}}}
		assessed.sum([]*result.Result{failed, second})
		if got := assessed.Result; (got.Error != nil) != (second == failed) || (len(got.Warnings) == 1) == (second == failed) || got.Answer != second.Answer {
			t.Errorf("got %s", got.Text())
		}
	}
}
