//go:build !windows

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// past lays out what came before a scope, and returns the old files and the log.
func (p project) past(scope string) (old map[string]string, log string) {
	p.t.Helper()
	r, s := p.pin(scope)
	dir, old := p.t.TempDir(), map[string]string{}
	_, tip := s.Commits()
	var laid bool
	p.untouched(func() {
		var err error
		laid, err = r.LayPast(p.t.Context(), dir, Past{Base: s.Base, Commit: tip, Files: s.Change.Files})
		must(p.t, err)
	})
	must(p.t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		old[strings.TrimPrefix(name, PastFiles+"/")] = string(content)
		return err
	}))
	same(p.t, "something was laid out", laid, len(old) > 0)
	log = old[PastLog]
	delete(old, PastLog)
	return old, log
}

func mentions(t *testing.T, log string, want bool, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(log, word) != want {
			t.Errorf("%q in the log: want %v\n%s", word, want, log)
		}
	}
}

func TestThePastHasOldVersionsAndTheirLog(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`mkdir d; echo was >'d/[a] b'; echo gone >gone; echo moved >from; ln -s /nowhere link; seq 300000 >large; printf '\0\1\2\0' >a.png
		git add .; git commit -qm 'Start' -m 'The reason.'
		echo KEY=1 >.env; echo key >id_rsa; git add .; git commit -qm Secrets
		echo other >'d/a b'; git add .; git commit -qm Unrelated
		echo is >'d/[a] b'; rm gone; mv from to; ln -sf elsewhere link; echo more >>large; printf '\0\3\4\0' >a.png
		echo KEY=2 >.env; mv id_rsa plain; echo new >new`)
	old, log := p.past("")
	same(t, "old versions", old, map[string]string{"d/[a] b": "was\n", "gone": "gone\n", "from": "moved\n", "link": "/nowhere"})
	mentions(t, log, true, "    Start\n", "    The reason.\n", "A\tfrom\n", "not in old/: large\n")
	mentions(t, log, false, "Secrets", "Unrelated")
}

func TestThePastEndsAtTheScope(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit + "echo 2 >b.txt; git commit -qam second; echo 3 >b.txt; git commit -qam third; git clone -q --depth=1 file://$PWD .git/shallow")
	old, log := p.past("commit:HEAD~")
	same(t, "old versions", old, map[string]string{"b.txt": "b\n"})
	mentions(t, log, true, "second", "one")
	mentions(t, log, false, "third")

	shallow := p.in(".git/shallow")
	shallow.sh("echo 4 >b.txt")
	_, log = shallow.past("")
	mentions(t, log, true, "third")
	mentions(t, log, false, "second")
}

func TestNewFilesHaveNoPast(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, script := range []string{"echo new >first", firstCommit + "echo new >second"} {
		p.sh(script)
		old, log := p.past("")
		same(t, "old versions", old, map[string]string{})
		same(t, "log", log, "")
	}
}

func TestALongLogIsCut(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("echo a >a; git add .; seq 100000 | git commit -qF -; echo b >a")
	_, log := p.past("")
	same(t, "the log is bounded", len(log) < maxLogBytes+100 && strings.HasSuffix(log, "[The log is cut here.]\n"), true)
}
