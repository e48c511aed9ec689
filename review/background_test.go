package review

import (
	"strings"
	"testing"
)

func TestEveryPartHasTheBackground(t *testing.T) {
	long := strings.Repeat("+a line\n", partSize/10)
	background := Background{
		Rules:   Rules{Given: []Rule{{Paths: []string{"AGENTS.md", "a\nb/CLAUDE.md"}, Text: "Be exact."}}, Named: []string{"big/REVIEW.md"}},
		Commits: "3f2a9c1 Add a cap", Summary: "All is done.",
	}
	prompts := Prompts(Brief{Change: changeOf(edited("a.go", long), edited("b.go", long)), Background: background})
	equal(t, "prompts", len(prompts), 2)
	for _, prompt := range prompts {
		for name, want := range map[string]string{"rules": "Be exact.", "commits": background.Commits, "summary": background.Summary} {
			got, _ := fenced(prompt, name)
			equal(t, name, got, want)
		}
		contains(t, prompt, `AGENTS.md, "a\nb/CLAUDE.md":`, "big/REVIEW.md", "claims to check")
	}
}

func TestWithNoRulesThePromptHardlyGrows(t *testing.T) {
	equal(t, "sections", len(Background{}.sections()), 0)
	brief := Brief{Change: changeOf(edited("a.go", "+a\n"))}
	bare := len(Prompts(brief)[0])
	for _, brief.Background = range []Background{{Commits: "3f2a9c1 Add a cap"}, {Summary: "All is done."}} {
		if growth := len(Prompts(brief)[0]) - bare; growth > 250 {
			t.Errorf("%+v adds %d bytes", brief.Background, growth)
		}
	}
}

func TestOnlyRulesFromTheWorkTreeAreUnpinned(t *testing.T) {
	rules := Rules{Given: []Rule{{Paths: []string{"AGENTS.md"}, Text: "a"}, {Paths: []string{"CLAUDE.md"}, Text: "b", Ignored: true}}}
	equal(t, "facts", Background{Rules: rules, Commits: "c"}.Unpinned(), []string{"CLAUDE.md", "b"})
}
