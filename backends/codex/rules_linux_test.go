package codex

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnyDoubtAboutRulesCounts(t *testing.T) {
	t.Parallel()
	layerAt := func(kind, file string) (l layer) {
		l.Name.Type, l.Name.File = kind, file
		return l
	}
	for name, test := range map[string]struct {
		folder string
		change func(*ruleSources)
		none   bool
	}{
		"nothing anywhere":     {none: true},
		"user's rules":         {folder: "home/rules"},
		"system's rules":       {folder: "etc/rules"},
		"workspace's rules":    {folder: "repo/sub/.codex/rules"},
		"rules further up":     {folder: "repo/.codex/rules"},
		"another release":      {change: func(s *ruleSources) { s.version = "0.1770.0" }},
		"requirements":         {change: func(s *ruleSources) { s.unmanaged = false }},
		"no layers":            {change: func(s *ruleSources) { s.layers = nil }},
		"unknown layer":        {change: func(s *ruleSources) { s.layers[0].Name.Type = "enterpriseManaged" }},
		"layer without a file": {change: func(s *ruleSources) { s.layers[1].Name.File = "" }},
		"unreadable folder":    {change: func(s *ruleSources) { s.layers[1].Name.File = "/dev/null/config.toml" }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			if err := os.MkdirAll(filepath.Join(root, test.folder), 0o700); err != nil {
				t.Fatal(err)
			}
			sources := ruleSources{version: rulesKnownIn + "3", unmanaged: true, layers: []layer{
				layerAt("sessionFlags", ""), layerAt("user", root+"/home/config.toml"), layerAt("system", root+"/etc/config.toml"),
			}}
			if test.change != nil {
				test.change(&sources)
			}
			if got := sources.noneFor(root + "/repo/sub"); got != test.none {
				t.Errorf("no rules = %v, want %v", got, test.none)
			}
		})
	}
}
