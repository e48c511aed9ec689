package briefing

import (
	"path"
	"strings"
	"testing"
)

// Imports are relative names that the text has. However files import each other, each is read once and the rules fit.
func FuzzImports(f *testing.F) {
	f.Add("See @b.md, and `@c.md`.", "@a.md @./b.md @../x.txt")
	f.Add("```\n@b.md\n```\n@/etc/a.md @~/a.md", "\xff\xfe@\x00a\x00.\x00m\x00d\x00")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range imports(a) {
			if !strings.Contains(a, "@"+name) || path.IsAbs(name) || name[0] == '~' {
				t.Fatalf("%q imports %q", a, name)
			}
		}
		if code := "```\n" + strings.NewReplacer("`", "", "~", "").Replace(a) + "\n```"; imports(code) != nil {
			t.Fatalf("%q imports %q", code, imports(code))
		}
		all, asked := files{"a.md": {Content: []byte(a)}, "b.md": {Content: []byte(b)}, "c.md": {Link: "c.md"}}, map[string]bool{}
		rules, err := collect([]string{"a.md"}, func(names []string) (files, error) {
			found := files{}
			for _, name := range names {
				if asked[name] {
					t.Fatalf("%q is read twice", name)
				}
				asked[name], found[name] = true, all[name]
			}
			return found, nil
		})
		size := 0
		for _, rule := range rules.Given {
			size += len(rule.Text)
		}
		if err != nil || size > maxRules || len(rules.Given) > 2 {
			t.Fatalf("%d rules have %d bytes: %v", len(rules.Given), size, err)
		}
	})
}
