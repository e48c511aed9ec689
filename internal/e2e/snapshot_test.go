//go:build !windows

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

var update = flag.Bool("update", false, "rewrite the snapshots of what programs read")

// steady replaces what differs from run to run.
func steady(w *world.World, output string) string {
	output = strings.ReplaceAll(output, filepath.Dir(w.Home), "ROOT")
	for _, rule := range [][2]string{
		{`syn_sess_[0-9a-f]{24}`, "HANDLE"}, {`\b\d+\.\ds\b`, "0.0s"}, {`"duration_ms": \d+`, `"duration_ms": 0`},
		{`[0-9a-f]{7}\+uncommitted`, "COMMIT+uncommitted"}, {`\d{4}-\d\d-\d\d(T[\d:.]+Z)?`, "DATE"},
		{`"confined": \w+(,\s+"note": "unconfined[^"]*")?`, `"confined": true`}, {`,\s+"note": "unconfined[^"]*"|; unconfined[^)]*`, ""},
	} {
		output = regexp.MustCompile(rule[0]).ReplaceAllString(output, rule[1])
	}
	return output
}

// members lists the path of every member in a JSON value, for reports whose
// values belong to the machine.
func members(path string, value any) (paths []string) {
	switch typed := value.(type) {
	case map[string]any:
		for name, member := range typed {
			paths = append(append(paths, path+"."+name), members(path+"."+name, member)...)
		}
	case []any:
		for _, item := range typed {
			paths = append(paths, members(path+"[]", item)...)
		}
	}
	return sortedSet(paths)
}

func matchesSnapshot(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name)
	if *update {
		must(t, os.WriteFile(file, []byte(got), 0o644))
	}
	equal(t, "programs rely on this; if the change only adds, run this test with -update", got, projectFile(t, "internal/e2e/"+file))
}

func TestResultsMatchTheirSnapshots(t *testing.T) {
	forCases(t, map[string][]string{"footer": nil, "json": {"--json"}}, func(t *testing.T, flags []string) {
		w := withChange(world.New(t, "codex", "claude"))
		var all strings.Builder
		run := func(line ...string) string {
			got := w.Run(append(line, flags...)...)
			fmt.Fprintf(&all, "$ coagent8 %s\n%s%s(exit %d)\n\n", strings.Join(line, " "), got.Stdout, got.Stderr, got.Code)
			return handleIn(got.Stdout)
		}
		say(w, reply{Text: "Use jitter."})
		run("consult", "q")
		run("consult", "q", "--panel", "codex,claude:haiku")
		run("consult", "q", "--backend", "nobody")
		say(w, reply{Text: answerWithFinding("P1", "app.txt", 1)})
		run("review", "--check", "true", "--check", "echo broken; exit 2")
		say(w, reply{Write: &modelserver.File{Path: "new.txt", Content: "new\n"}}, reply{Text: "Added it."}, reply{Text: readyAnswer})
		delegation := run("delegate", "Add new.txt", "--check", "true")
		run("diff", delegation)
		run("apply", delegation)
		matchesSnapshot(t, filepath.Base(t.Name())+".txt", steady(w, all.String()))
	})
}

func TestReportsKeepTheirMembers(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	handle := handleIn(exits(t, w.Run("consult", "q"), 0))
	var all strings.Builder
	for _, line := range []string{
		"doctor", "models", "usage", "issue", "version", "session list", "session history " + handle, "review --dry-run", "roles",
		"setup --clients=codex", "status --clients=codex", "skills status --clients=codex", "skills disable --clients=codex", "cleanup",
	} {
		var report any
		must(t, json.Unmarshal([]byte(w.Run(append(strings.Fields(line), "--json")...).Stdout), &report))
		fmt.Fprintf(&all, "$ coagent8 %s --json\n%s\n\n", line, strings.Join(members("", report), "\n"))
	}
	matchesSnapshot(t, "reports.txt", steady(w, all.String()))
}
