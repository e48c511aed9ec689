package proving

import (
	"context"
	"strings"
	"testing"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/reviewing"
	"coagent8/execution/result"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

type trial struct {
	delegating.Observed
	alone checking.Outcome
}

func (t *trial) only(context.Context, string, []workspace.File) (checking.Outcome, error) {
	return t.alone, nil
}

func (*trial) before(context.Context, string) string { return "def add(a, b):\n" }

func file(status workspace.Status, path, lines string) workspace.File {
	return workspace.File{Status: status, Path: path, Added: 1, Patch: "@@ -1 +1 @@\n+" + strings.ReplaceAll(lines, "\n", "\n+") + "\n"}
}

func ran(status checks.Status, marked string) []checks.Result {
	return []checks.Result{{Status: status, ExitCode: new(0), Marked: marked}}
}

func TestJudging(t *testing.T) {
	test, fix := file(workspace.Added, "test_new.py", "assert calc.add(1, 1) == 2"), file(workspace.Modified, "calc.py", "def add(a, b): return a + b")
	with := func(files ...workspace.File) func(*trial) { return func(t *trial) { t.Work.Change.Files = files } }
	adding := func(lines string) func(*trial) { return with(file(workspace.Modified, "test_old.py", lines), fix) }
	for name, c := range map[string]struct {
		change func(*trial)
		want   string
	}{
		"a real fault":          {func(*trial) {}, "reproduced"},
		"added to a test file":  {adding("def test_more(): pass"), "reproduced"},
		"checks that fail":      {func(t *trial) { t.Outcome = delegate.ChecksFailed }, "checks_failed"},
		"only a fix":            {with(fix), "no test"},
		"a deleted test":        {with(test, fix, workspace.File{Status: workspace.Deleted, Path: "test_old.py"}), "removed"},
		"an edited test":        {with(fix, workspace.File{Status: workspace.Modified, Path: "test_old.py", Deleted: 1}), "removed"},
		"an added skip":         {adding("@pytest.mark.skip"), "switch tests off"},
		"an added return":       {adding("    return"), "switch tests off"},
		"a conftest":            {with(test, fix, file(workspace.Added, "conftest.py", "")), "defines the checks"},
		"the whole word":        {adding("# " + checks.Mark), "written whole"},
		"a name of the fix":     {with(file(workspace.Added, "test_new.py", "calc.plus(1)"), file(workspace.Modified, "calc.py", "def plus(a):")), "only the fix adds"},
		"no word":               {func(t *trial) { t.Tests[0].Checks = ran(checks.Fail, "") }, "merely broken"},
		"the word, then a hang": {func(t *trial) { t.Tests[0].Checks[0].ExitCode = nil }, "merely broken"},
		"the word in any case":  {func(t *trial) { t.Checks = ran(checks.Pass, checks.Mark) }, "even when it passes"},
		"no run before":         {func(t *trial) { t.Tests = nil }, "could not be run"},
		"a hidden break":        {func(t *trial) { t.alone.Results = ran(checks.Fail, "") }, "as they were"},
		"failing originals":     {func(t *trial) { t.Tests = append(t.Tests, result.Tests{Label: result.OriginalsFail}) }, "as they were"},
		"an unopened test":      {with(test), "none was seen"},
		"an unwatched test":     {with(file(workspace.Added, "tests/a.feature", "x")), "none was seen"},
		"a test that passes":    {func(t *trial) { with(test)(t); t.Opened = []string{test.Path} }, "doubt"},
		"a skipped new test": {func(t *trial) {
			with(file(workspace.Added, test.Path, "@pytest.mark.xfail"))(t)
			t.Opened = []string{test.Path}
		}, "skipped"},
		"the word, and no failure": {func(t *trial) {
			t.Tests[0].Label, t.alone.Opened, t.alone.Results = result.PassBefore, []string{test.Path}, ran(checks.Pass, checks.Mark)
		}, "does not fail"},
		"a needless fix": {func(t *trial) { t.Tests[0].Label, t.alone.Opened = result.PassBefore, []string{test.Path} }, "doubt"},
	} {
		one := new(trial)
		one.Outcome, one.Checks, one.Work.Change.Files = delegate.Passed, ran(checks.Pass, ""), []workspace.File{test, fix}
		one.Tests = []result.Tests{{Label: result.FailBefore, Checks: ran(checks.Fail, checks.Mark)}}
		c.change(one)
		attempt, err := judge(t.Context(), one.Observed, reviewing.Case{}, one)
		got := attempt.Proof.Label + " " + attempt.Proof.Reason
		if attempt.Doubt != "" {
			got = "doubt"
		}
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s: %q, %v; want %q", name, got, err, c.want)
		}
	}
}
