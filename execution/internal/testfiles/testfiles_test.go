package testfiles

import (
	"slices"
	"strings"
	"testing"

	"coagent8/execution/internal/checking"
	"coagent8/internal/project"
	"coagent8/workspace"
)

func changeOf(names string) (change workspace.Change) {
	for name := range strings.SplitSeq(names, ",") {
		change.Files = append(change.Files, workspace.File{Status: workspace.Modified, Path: strings.TrimSpace(name)})
	}
	return change
}

func TestFilesAreSortedByConventionPatternAndCommand(t *testing.T) {
	const (
		tests       = "a_test.go, p/testdata/in.json, tests/it.rs, test_a.py, src/a.spec.tsx, src/test/java/A.java, test.js, web/golden/out.txt"
		definitions = "tests/conftest.py, web/package.json, Makefile, jest.config.ts, .cargo/config.toml, web/ci/run, web/my checks.sh, web/api/verify.py, web/check.cmd"
		others      = "a.go, go.mod, contest.py, latest/a.js, web/app.py, ci/run, web/app.txt, src/testing.rs, web/verify.py"
	)
	sorted := Sort(changeOf(tests+","+definitions+","+others), checking.Commands{Folder: "web", Tests: project.Patterns{"web/golden"}, Checks: []string{
		"CI=1 ./ci/run --fast && ruff check app.py", "bash -e 'my checks.sh' | grep -f app.txt", "cd api; uv run python verify.py", `.\check.cmd`,
	}})
	for want, got := range map[string][]workspace.File{tests: sorted.Tests, definitions: sorted.Definitions, others: sorted.Others} {
		if !slices.Equal(got, changeOf(want).Files) {
			t.Errorf("got %q, want %s", Paths(got), want)
		}
	}
}

func TestWhatMayLowerTheBar(t *testing.T) {
	sorted := Sort(workspace.Change{Files: []workspace.File{
		{Status: workspace.Added, Path: "new_test.go"},
		{Status: workspace.Renamed, OldPath: "old_test.go", Path: "old.txt"},
		{Status: workspace.Added, Path: "main_test.go", Patch: "@@\n+func TestMain(m *testing.M) {}\n"},
	}}, checking.Commands{})
	if got := Paths(sorted.Altered()); !slices.Equal(got, []string{"old_test.go", "main_test.go"}) {
		t.Errorf("altered: %q", got)
	}
}

func TestWhichScriptsACheckNames(t *testing.T) {
	for line, want := range map[string]string{
		"timeout 60 ./ci/verify":             "ci/verify",
		"bash -eo pipefail ci/verify":        "ci/verify",
		"sh verify app.txt":                  "verify",
		"python3.12 ci/verify.py src":        "ci/verify.py",
		"go run ./ci/verify":                 "ci/verify",
		"bundle exec ruby ci/verify.rb":      "ci/verify.rb",
		"make -f ci/rules all":               "ci/rules",
		"sh -c 'lint src; ci/verify --all'":  "ci/verify",
		"go run . && go test ./calc && make": "",
		"python -m pytest src/calc.py":       "",
	} {
		if got := strings.Join(namedScripts("", line), " "); got != want {
			t.Errorf("%s: %q", line, got)
		}
	}
	if sorted := Sort(changeOf("calc.test.js"), checking.Commands{Checks: []string{"node --test calc.test.js"}}); len(sorted.Tests) != 1 {
		t.Errorf("a test that a check names: %+v", sorted)
	}
}
