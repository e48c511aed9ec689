//go:build !windows

package workspace

import (
	"strings"
	"testing"
)

func TestDiffReadsSourceAndOnlyThat(t *testing.T) {
	t.Parallel()
	const tools = `save() { git add -A 2>/dev/null; git commit -qm "${1:-saved}"; }
wide() { printf '\377\376'; printf "$1" | iconv -t UTF-16LE; }
bundle() { yes "hunter2($1);" | head -9000 | tr -d '\n'; }
book() { printf '{"cells":[{"outputs":["%s"],"source":["%s"]}]}' "$(bundle $2)" "$1"; }
sub() { git init -q --template= sub; (cd sub; echo 1 >f; save); save; (cd sub; echo 2 >f; save "Mend the lock"); save; }
`
	for name, c := range map[string]struct{ script, want, patch, trimmed string }{
		"UTF-16": {script: `wide 'a\nb\n' >a.ps1; save; wide 'a\nc\n' >a.ps1; wide 'new\n' >b.ps1; echo z >z; save`, want: "M a.ps1, A b.ps1, A z",
			patch: "(UTF-16, shown decoded)\n--- a/a.ps1\n+++ b/a.ps1\n@@ -1,2 +1,2 @@\n a\n-b\n+c\ndiff --git a/b.ps1 b/b.ps1\nnew file mode 100644\n"},
		"only the encoding": {script: `echo a >a; save; wide 'a\n' >a; save`, want: "M a", patch: "(before: plain text; after: UTF-16"},
		"a deleted file":    {script: `wide 'a\n' >a; save; rm a; save`, want: "D a", patch: "+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"},
		"a secret":          {script: `wide 'hunter2\n' >.env; save`, want: "A .env (secret-looking)"},
		"a stray NUL":       {script: `printf 'run()//\0\n' >a.js; printf '\0\1' >a.png; save`, want: "A a.js, A a.png (binary)", patch: `+run()//\x00`},
		"its own marks": {script: `printf 'a binary\nb -diff\nc linguist-generated\n' >.gitattributes; echo code | tee a b c; save`,
			want: "A .gitattributes, A a, A b, A c", patch: "+++ b/c\n@@ -0,0 +1 @@\n+code"},
		"the base's marks": {script: `mkdir -p d/e; echo '*.gen linguist-generated' >.gitattributes; printf 'own.gen -linguist-generated\r\ne/** linguist-generated=true\r\n' >d/.gitattributes; seq 30 >src; save
bundle 1 >a.gen; wide hunter2 >d/e/f; wide 'own\n' >d/own.gen; mv src src.gen; save`,
			want: "A a.gen (generated), A d/e/f (generated), A d/own.gen, R src -> src.gen", patch: "+own"},
		"new, small and on one line": {script: `echo 1 >f; save; bundle 1 | head -c 9000 | tr h b >a.js; save`, want: "A a.js", patch: "+bunter2"},
		"minified": {script: `bundle 1 >a.js; save; bundle 2 >a.js; bundle 3 >b.min.css; echo code >c.min.js; save`,
			want: "M a.js (minified), A b.min.css (minified), A c.min.js", patch: "+code"},
		"a notebook":          {script: `book old 1 >a.ipynb; save; book new 2 >a.ipynb; save`, want: "M a.ipynb", patch: "-    \"old\"\n+    \"new\"\n", trimmed: "notebook outputs"},
		"a rerun":             {script: `book old 1 >a.ipynb; save; book old 2 >a.ipynb; save`, want: "M a.ipynb (notebook outputs)"},
		"a submodule":         {script: `sub`, want: "M sub", patch: " Mend the lock\n", trimmed: "submodule's files"},
		"an absent submodule": {script: `sub; mv sub "$HOME"; mkdir sub`, want: "M sub (submodule)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(tools + c.script)
			_, s := p.pin("HEAD")
			same(t, "files", describe(s.Change), c.want)
			var patches, trimmed string
			for _, file := range s.Change.Files {
				patches, trimmed = patches+file.Patch, trimmed+file.Trimmed
			}
			same(t, "trimmed", trimmed, c.trimmed)
			if !strings.Contains(patches, c.patch) || strings.Contains(patches, "hunter2") {
				t.Errorf("want %q and only source in:\n%.2000s", c.patch, patches)
			}
		})
	}
}

func TestDiffOverTheLimitNamesTheMostBytes(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`yes 'f();' | head -900000 | tr -d '\n' >a.js; echo code >b; seq 500000 >c; (echo source; cat a.js a.js) >d; git add a.js b; git commit -qm one`)
	_, s := p.pin("HEAD")
	same(t, "too large, with a bundle", s.Change.TooLarge, false)
	_, s = p.pin("")
	same(t, "too large", s.Change.TooLarge, true)
	same(t, "the largest", s.Change.Largest, "d")
}
