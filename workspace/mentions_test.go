//go:build !windows

package workspace

import (
	"strings"
	"testing"
)

func TestMentionsAreWholeWordsInCodeOrToolConfiguration(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`mkdir -p 'a b/docs' .github/workflows
		echo '//host/:_authToken=${NPM_TOKEN}' >.npmrc; echo '* binary' >.gitattributes
		printf 'MY_GH_TOKEN, GH_TOKEN_2, gh_token, env["DATABASE_URL"], PGPASSWORD\r\n' >'a b/new
line.py'
		echo '$ENV{VAULT_TOKEN}' >CMakeLists.txt; printf '\0 GH_TOKEN' >data.bin
		for f in README.md CHANGELOG 'a b/docs/Guide.RST' 'a b/notes.txt' .github/workflows/ci.yml .gitlab-ci.yml; do
			echo GH_TOKEN NPM_TOKEN >"$f"
		done
		git add .; git commit -qm one; echo GH_TOKEN >>.npmrc; git config grep.lineNumber true; git config color.ui always`)
	r, tree := p.open(), p.sh("git rev-parse HEAD^{tree}")
	for names, want := range map[string]string{
		"DATABASE DATABASE_URL GH_TOKEN NPM_TOKEN PGPASSWORD VAULT_TOKEN": "DATABASE_URL NPM_TOKEN PGPASSWORD VAULT_TOKEN",
		"GH_TOKEN": "", "HF_TOKEN": "", "NPM_TOKEN": "NPM_TOKEN", "": "",
	} {
		got, err := r.Mentions(t.Context(), tree, strings.Fields(names))
		must(t, err)
		same(t, names, strings.Join(got, " "), want)
	}
	if _, err := r.Mentions(t.Context(), strings.Repeat("1", 40), []string{"A"}); err == nil {
		t.Error("a missing tree gave no error")
	}
}

func TestMentionsFetchNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`mkdir far; echo NPM_TOKEN >near.js; echo GH_TOKEN >far/away.js; git add .; git commit -qm one
		git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse "file://$PWD" clone`)
	clone := p.in("clone")
	clone.untouched(func() {
		r, tree := clone.open(), clone.sh("git rev-parse HEAD^{tree}")
		for names, want := range map[string]string{"GH_TOKEN NPM_TOKEN": "NPM_TOKEN", "GH_TOKEN": ""} {
			got, err := r.Mentions(t.Context(), tree, strings.Fields(names))
			must(t, err)
			same(t, names, strings.Join(got, " "), want)
		}
	})
}
