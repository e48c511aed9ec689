package ignored

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// survey makes files, each of the size given or else empty. Its texts list names.
func survey(t *testing.T, files, ignored, tracked string, sizes map[string]int64) Survey {
	t.Helper()
	s := Survey{
		Root: t.TempDir(), Ignored: strings.Fields(ignored), Barred: map[string]bool{},
		LooksSecret: func(name string) bool { return path.Ext(name) == ".pem" },
	}
	for name := range strings.FieldsSeq(tracked) {
		s.Barred[name] = true
	}
	for name := range strings.FieldsSeq(files + " " + tracked) {
		full := filepath.Join(s.Root, name)
		if os.MkdirAll(filepath.Dir(full), 0o700) != nil || os.WriteFile(full, nil, 0o600) != nil || os.Truncate(full, sizes[name]) != nil {
			t.Fatal("cannot write", name)
		}
	}
	return s
}

func (p Plan) names() string {
	var names []string
	for _, entry := range p.Entries {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestWhereEachKindGoes(t *testing.T) {
	const nowhere = Outputs + 1
	for name, c := range map[string]struct {
		// ignored is what Git lists, and goes is what is copied, if that is less.
		files, ignored, tracked, wanted, goes string
		from                                  Reach
		// reason is told to checks that do not get it.
		reason string
	}{
		"dependencies":           {files: "web/node_modules/a/k.pem", ignored: "web/node_modules", from: Shared},
		"an environment":         {files: "e/pyvenv.cfg", ignored: "e", from: Shared},
		"conda's":                {files: "e/conda-meta/h", ignored: "e", from: Shared},
		"one that hides itself":  {files: "e/.gitignore e/CACHEDIR.TAG e/k.pem e/lib/a e/pyvenv.cfg", ignored: "e/.gitignore e/CACHEDIR.TAG e/k.pem e/lib e/pyvenv.cfg", from: Shared},
		"instructions":           {files: "CLAUDE.local.md a/AGENTS.md", ignored: "CLAUDE.local.md a/AGENTS.md", from: Shared},
		"beside tracked ones":    {files: ".yarn/cache/a", ignored: ".yarn/cache", tracked: ".yarn/releases/y", from: Shared},
		"a wanted secret":        {files: "k.pem", ignored: "k.pem", wanted: "k.pem", from: OnlyWanted},
		"wanted in a cache":      {files: ".cache/a .cache/b", ignored: ".cache", wanted: ".cache/a", goes: ".cache/a", from: OnlyWanted},
		"generated sources":      {files: "gen/a.h local.ini", ignored: "gen local.ini", from: Local},
		"among sources":          {files: "lib/gen.rb", ignored: "lib/gen.rb", tracked: "lib/a.rb", from: Local},
		"less the tree's own":    {files: "gen/b", ignored: "gen", tracked: "gen/a", goes: "gen/b", from: Local},
		"outputs":                {files: "a.o dist/a", ignored: "a.o dist", from: Outputs, reason: "built from other files"},
		"beside a placeholder":   {files: "dist/a", ignored: "dist/a", tracked: "dist/.gitkeep", from: Outputs, reason: "built from other files"},
		"secrets":                {files: "k.pem .aws/c", ignored: "k.pem .aws", from: nowhere, reason: "looks secret"},
		"a secret among outputs": {files: "dist/k.pem", ignored: "dist/k.pem", from: nowhere, reason: "looks secret"},
		"one in tracked vendor":  {files: "vendor/k.pem", ignored: "vendor/k.pem", tracked: "vendor/a.php", from: nowhere, reason: "looks secret"},
		"caches":                 {files: "__pycache__/a b.pyc c/CACHEDIR.TAG target/a", ignored: "__pycache__ b.pyc c target", tracked: "Cargo.toml", from: nowhere},
		"a repository":           {files: "other/.git/HEAD", ignored: "other", from: nowhere, reason: "another repository"},
		"below the tree's file":  {files: "a/b/c", ignored: "a/b", wanted: "a/b/c", from: nowhere},
	} {
		s := survey(t, c.files, c.ignored, c.tracked, nil)
		s.Wanted, s.Barred["a"] = strings.Fields(c.wanted), c.wanted == "a/b/c"
		for reach := range nowhere {
			var want string
			var left []Left
			switch {
			case reach >= c.from && c.goes != "":
				want = c.goes
			case reach >= c.from:
				want = c.ignored
			case reach >= Local && c.reason != "":
				for _, entry := range s.Ignored {
					left = append(left, Left{entry, c.reason})
				}
			}
			if plan := s.Plan(reach); plan.names() != want || !slices.Equal(plan.Left, left) {
				t.Errorf("%s, at reach %d: %q goes and %v stays, want %q and %v", name, reach, plan.names(), plan.Left, want, left)
			}
		}
	}
}

func TestSizes(t *testing.T) {
	s := survey(t, "at over data/a data/b small/a small/.cache/a node_modules/a dist/a wanted", "at over data small node_modules dist wanted", "", map[string]int64{
		"at": maxLocal, "over": maxLocal + 1, "data/a": maxLocal, "data/b": 1, "small/.cache/a": maxLocal + 1,
		"node_modules/a": maxLocal + 1, "dist/a": maxLocal + 1, "wanted": maxLocal + 1,
	})
	s.Wanted = []string{"wanted"}
	plan := s.Plan(Outputs)
	if diff := cmp.Diff([]Left{{"over", "too large"}, {"data", "too large"}}, plan.Left); diff != "" || plan.names() != "at dist node_modules small wanted" {
		t.Errorf("%s go, and %s", plan.names(), diff)
	}
}
