package briefing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/review"
	"coagent8/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// outline has a line for each rule, with a star on one from the work tree.
func outline(rules review.Rules) string {
	var lines []string
	for _, rule := range rules.Given {
		lines = append(lines, strings.Join(rule.Paths, ",")+map[bool]string{true: "*"}[rule.Ignored]+"="+rule.Text)
	}
	return strings.Join(lines, " | ")
}

func collected(t *testing.T, all map[string]string, names ...string) review.Rules {
	rules, err := collect(names, func(names []string) (files, error) {
		found := files{}
		for _, name := range names {
			if target, isLink := strings.CutPrefix(all[name], "->"); isLink {
				found[name] = workspace.RuleFile{Link: target}
			} else {
				found[name] = workspace.RuleFile{Content: []byte(all[name])}
			}
		}
		return found, nil
	})
	must(t, err)
	return rules
}

func TestEachTextIsGivenOnce(t *testing.T) {
	for name, c := range map[string]struct{ a, b, want string }{
		"mark and CRLF":   {"\ufeffx\r\ny\r\n", "x\ny", "a.md,d/b.md=x\ny"},
		"UTF-16":          {"\xff\xfex\x00\r\x00\n\x00y\x00", "\xfe\xff\x00x\x00\n\x00y", "a.md,d/b.md=x\ny"},
		"blank":           {" \n", "", ""},
		"link":            {"x", "->a.md", "a.md,d/b.md=x"},
		"ring of links":   {"->d/b.md", "->a.md", ""},
		"import":          {"x", "See @../a.md and @c.md.", "a.md=x | d/b.md=See @../a.md and @c.md. | d/c.md=c"},
		"ring of imports": {"@d/b.md", "@../a.md", "a.md=@d/b.md | d/b.md=@../a.md"},
		"no import":       {"", "` @c.md ` me@c.md @/c.md\n```\n@c.md\n```", "d/b.md=` @c.md ` me@c.md @/c.md\n```\n@c.md\n```"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, outline(collected(t, map[string]string{"a.md": c.a, "d/b.md": c.b, "d/c.md": "c"}, "a.md", "d/b.md")), c.want)
		})
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1B2", 9)
	for _, got := range []string{outline(collected(t, map[string]string{"a": "Use " + key}, "a")), history([]string{"Use " + key})} {
		equal(t, []bool{strings.Contains(got, "Use "), strings.Contains(got, key)}, []bool{true, false})
	}
}

func TestWhatDoesNotFitIsNamed(t *testing.T) {
	long := func(word string, kib int) string { return strings.Repeat(word+" ", kib<<9) }
	rules := collected(t, map[string]string{"a": long("a", 40), "b": long("b", 20), "c": long("c", 20), "d": "short"}, "a", "b", "c", "d")
	var given []string
	size := 0
	for _, rule := range rules.Given {
		given, size = append(given, rule.Paths...), size+len(rule.Text)
	}
	equal(t, given, []string{"b", "d", "a"})
	equal(t, rules.Named, []string{"a", "c"})
	equal(t, size, 32<<10)
}

func TestHistoryIsBounded(t *testing.T) {
	for _, length := range []int{1, 100_000} {
		var messages []string
		for i := range maxCommits + 1 {
			messages = append(messages, fmt.Sprint(i, strings.Repeat(" x", length)))
		}
		got := history(messages)
		equal(t, []bool{strings.Contains(got, "\n\n1 x"), strings.HasSuffix(got, "left out.)"), len(got) < maxHistory+200}, []bool{true, true, true})
	}
}

func TestInstructionsAreThoseThatTheCLILoads(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	oneOf, also := []string{"FIRST.md", "SECOND.md"}, []string{"LOCAL.md"}
	equal(t, Instructions(root, "", oneOf, also), "")
	loaded := map[string]bool{"FIRST.md": true, "SECOND.md": false, "LOCAL.md": true, "a/SECOND.md": true, "a/b/FIRST.md": false, "c/FIRST.md": false}
	for name := range loaded {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte("text of "+name), 0o600))
	}
	prompt, got := Instructions(root, "a", oneOf, also), map[string]bool{}
	for name := range loaded {
		got[name] = strings.Contains(prompt, "text of "+name)
	}
	equal(t, got, loaded)
}
