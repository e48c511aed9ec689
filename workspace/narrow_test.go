//go:build !windows

package workspace

import (
	"fmt"
	"strings"
	"testing"

	"coagent8/internal/contract"
)

const packages = "mkdir api web; echo 1 >api/a.go; echo 2 >web/w.js; " + firstCommit + "echo x | tee -a api/a.go web/w.js b.txt; echo n >api/new.md; "

func TestNarrow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, folder, paths, want string }{
		"a folder":            {"", "", "api/", "M api/a.go, A api/new.md; 2 []"},
		"from a subfolder":    {"", "api", "a.go ../web", "M api/a.go, M web/w.js; 2 []"},
		"absolute":            {"", "api", "TOP/b.txt", "M b.txt; 3 []"},
		"a pattern":           {"", "", "*.go :(icase)WEB", "M api/a.go, M web/w.js; 2 []"},
		"only exclusions":     {"", "api", ":!../web :(exclude)absent", "M api/a.go, A api/new.md, M b.txt; 1 []"},
		"everything":          {"", "api", ":/", "M api/a.go, A api/new.md, M b.txt, M web/w.js; 0 []"},
		"unchanged or absent": {"", "", "a.txt web --output=x", "M web/w.js; 3 [a.txt --output=x]"},
		"nothing":             {"", "web", "api", "; 4 [api]"},
		"a renamed secret":    {"git reset -q --hard; git mv a.txt .env; git commit -qm env; mv .env web/plain", "", "web", "R .env -> web/plain (secret-looking); 1 []"},
		"a file for a folder": {"rm -r web; echo f >web", "", "web", "A web, D web/w.js; 3 []"},
		"what no tree holds": {"git init -q api/nested; git init -q web/nested; for f in api/big web/big; do dd if=/dev/null of=$f bs=1 seek=10485761; done", "", "web/big web/nested",
			"A web/nested (nested repository), unread web/big; 6 []"},
		"too large outside": {"seq 900000 >api/huge", "", "web", "M web/w.js; 4 []"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(packages + c.script)
			r, s := p.pin("")
			tree := s.Tree
			p.untouched(func() {
				unmatched, err := r.Narrow(t.Context(), s, c.folder, strings.Fields(strings.ReplaceAll(c.paths, "TOP", p.dir)))
				must(t, err)
				same(t, "change", fmt.Sprint(describe(s.Change), "; ", s.LeftOut, " ", unmatched), c.want)
			})
			same(t, "too large", s.Change.TooLarge, false)
			same(t, "tree", s.Tree, tree)
		})
	}
}

func TestNarrowRefusesWhatGitDoes(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(packages)
	r, s := p.pin("")
	for path, words := range map[string]string{"../other": "outside repository", ":(odd)api": "magic", "a\x00b": "NUL", strings.Repeat("a", 20000): "16 KiB"} {
		_, err := r.Narrow(t.Context(), s, "", []string{path})
		refused(t, err, contract.InputLimit, words)
	}
}
