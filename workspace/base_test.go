//go:build !windows

package workspace

import (
	"strings"
	"testing"

	"coagent8/internal/contract"
)

const (
	onTopic = forked + "git checkout -q topic; echo x >b.txt; echo u >u; "
	// In the clone, main lacks a colleague's c.txt, which topic was started from.
	behind = firstCommit + "git clone -q . clone; echo c >c.txt; git add c.txt; git commit -qm c; cd clone; git fetch -q; " +
		"git checkout -qb topic --no-track origin/main; echo t >t.txt; git add .; git commit -qm t; "
)

func TestWhereAChangeStarts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, dir, scope, want, notice string }{
		"since":                 {onTopic, "", "since:main", "since:main M b.txt, A t.txt, A u", ""},
		"a local default":       {onTopic + "git branch -m main master", "", "Since", "since:master M b.txt, A t.txt, A u", ""},
		"a ref named since":     {onTopic + "git branch since main", "", "since", "base:since A t.txt", ""},
		"the remote's default":  {behind + "git update-ref refs/remotes/origin/dev main; git remote set-head origin dev", "clone", "since", "since:origin/dev A c.txt, A t.txt", ""},
		"no origin/HEAD":        {behind + "git remote set-head origin -d", "clone", "since", "since:origin/main A t.txt", ""},
		"base is behind":        {behind, "clone", "main", "base:main A t.txt", "main is behind origin/main"},
		"since is behind":       {behind, "clone", "since:main", "since:main A t.txt", "main is behind origin/main"},
		"a range is as written": {behind, "clone", "main...HEAD", "range:main...HEAD A c.txt, A t.txt", ""},
		"a tag hides it":        {behind + "git tag main topic", "clone", "main", "base:main ", ""},
		"behind, to no effect":  {behind + "git checkout -q main; echo u >u", "clone", "since:main", "since:main A u", ""},
		"diverged":              {behind + "git checkout -q main; git commit -q --allow-empty -m own; git checkout -q topic", "clone", "main", "base:main A c.txt, A t.txt", ""},
		"a local upstream":      {behind + "git branch -q -u topic main", "clone", "main", "base:main A c.txt, A t.txt", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(c.script)
			_, s := p.in(c.dir).pin(c.scope)
			same(t, "change", s.Scope+" "+describe(s.Change), c.want)
			notice, _, _ := strings.Cut(strings.Join(s.Notices, ""), ",")
			same(t, "notice", notice, c.notice)
		})
	}
}

func TestSinceIsInPlaceAndSeesDrift(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(onTopic)
	r, s := p.pin("since:main")
	from, to := s.Commits()
	same(t, "commits", from+"\n"+to, p.sh("git rev-parse main^ topic"))
	same(t, "label", s.Label, from[:7]+".."+to[:7]+"+uncommitted#"+s.Tree)
	same(t, "drift", drifted(t)(r.Drift(t.Context(), s)), "")
	p.sh("echo later >t.txt")
	same(t, "drift", drifted(t)(r.Drift(t.Context(), s)), "M t.txt")
}

func TestSinceSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script, dir, scope, words string
		code                      contract.Code
	}{
		{"echo a >a", "", "since", "no commit yet", contract.InputLimit},
		{"echo a >a", "", "since:main", "no commit yet", contract.InputLimit},
		{firstCommit + "git branch -m work", "", "since", "since:develop", contract.InputLimit},
		{firstCommit, "", "since:absent", `"absent" is unknown`, contract.InputLimit},
		{shallow, "clone", "since:origin/topic", "--unshallow", contract.WorkspaceInvalid},
	} {
		p := newProject(t)
		p.sh(c.script)
		_, err := p.in(c.dir).open().Pin(t.Context(), c.scope)
		refused(t, err, c.code, c.words)
	}
}
