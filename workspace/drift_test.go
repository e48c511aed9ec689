//go:build !windows

package workspace

import (
	"path/filepath"
	"testing"
)

func TestDrift(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, before, scope, after, want string }{
		{"edits", "echo x >b.txt; echo u >u", "", "echo y >b.txt; rm u; echo n >n; chmod +x a.txt", "M a.txt, M b.txt, A n, D u"},
		{"an edit undone", "echo x >b.txt", "", "git checkout -q b.txt", "M b.txt"},
		{"touching and committing", "echo x >b.txt; echo '*.log' >.gitignore", "", "touch a.txt b.txt x.log; git add .; git commit -qm two", ""},
		{"a new nested repository", "git init -q old", "", "git init -q new", "A new"},
		{"behind an index flag", "git update-index --assume-unchanged b.txt", "", "echo longer >b.txt", "M b.txt"},
		{"the index alone", "echo x >b.txt; git add .", "staged", "git reset -q", "M b.txt"},
		{"a file staged since", "echo x >b.txt; git add .", "staged", "echo n >n; git add n", "M n"},
		{"a commit", ":", "HEAD", "echo x >b.txt; git commit -qam two", "M b.txt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(firstCommit + c.before)
			r, s := p.pin(c.scope)
			p.sh(c.after)
			p.untouched(func() { same(t, "drift", drifted(t)(r.Drift(t.Context(), s)), c.want) })
		})
	}
}

func TestCheckout(t *testing.T) {
	t.Parallel()
	for _, global := range []string{
		`mkdir -p "$HOME/.config/git"; echo '*.global' >"$HOME/.config/git/ignore"`,
		`echo '*.global' >"$HOME/rules"; git config --global core.excludesFile '~/rules'`,
	} {
		p := newProject(t)
		p.sh(firstCommit + global + "; mkdir .git/info; echo '*.local' >.git/info/exclude; echo bug >b.txt; git add .; echo fixed >b.txt; echo u >u")
		r, s := p.pin("staged")
		p.untouched(func() {
			checkout, err := r.Checkout(t.Context(), s, filepath.Join(t.TempDir(), "work"))
			must(t, err)
			work := p.in(checkout.Dir)
			same(t, "the checkout", work.sh("ls; cat b.txt; git log --format=%s; touch x.global x.local; git status --short"),
				"a.txt\nb.txt\nbug\nSnapshot of staged changes\none")
			same(t, "drift", drifted(t)(checkout.Drift(t.Context())), "")

			work.sh("echo fix >b.txt; git commit -qam fix; echo n >n; echo n >>.git/info/exclude; git update-index --assume-unchanged a.txt; rm a.txt")
			same(t, "drift", drifted(t)(checkout.Drift(t.Context())), "D a.txt, M b.txt, A n")
			work.sh("rm -rf .git")
			same(t, "drift with no .git", drifted(t)(checkout.Drift(t.Context())), "D a.txt, M b.txt, A n")

			for _, dir := range []string{"", p.dir, filepath.Dir(p.dir), p.dir + "/", r.objects} {
				if _, err := r.Checkout(t.Context(), s, dir); err == nil {
					t.Errorf("%q, which is in use, was taken for a checkout", dir)
				}
			}
		})
	}
}
