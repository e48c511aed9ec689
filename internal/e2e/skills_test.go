package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/storage"
)

func skillFile(folder, skill string) string {
	return filepath.Join(folder, "skills", "coagent8-"+skill, "SKILL.md")
}

func TestSkillsGoWhereEachHostLooks(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	codex, claude := t.TempDir(), t.TempDir()
	w.Env = w.Env.With("PATH", w.Bin).Without("CODEX_HOME", "CLAUDE_CONFIG_DIR")
	exits(t, w.Run("skills", "install", "--yes"), 1, "No client was found")
	exits(t, w.Run("skills", "install", "--yes", "--clients=codex,claude,agy,vscode"), 0, "Done")
	w.Env = w.Env.With("CODEX_HOME", codex).With("CLAUDE_CONFIG_DIR", claude)
	exits(t, w.Run("skills", "status"), 1, "missing", "coagent8 repair")
	exits(t, w.Run("skills", "install", "--yes"), 0, "Done")
	for _, folder := range []string{codex, claude, w.Home + "/.codex", w.Home + "/.claude", w.Home + "/.gemini/config", w.Home + "/.copilot"} {
		contains(t, w.Read(skillFile(folder, "review")), "name: coagent8-review")
	}
	exits(t, w.Run("skills", "disable", "--yes", "--clients=vscode", "--skills=review"), 0)
	contains(t, w.Read(w.Data+"/disabled-skills/vscode/coagent8-review/SKILL.md"), "name: coagent8-review")
	lacks(t, exits(t, w.Run("skills", "status", "--skills=review"), 0, "disabled", "installed"), "consult")
}

func TestSkillsPreviewAndDigest(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("skills", "install", "--clients=codex", "--yes"), 0)
	preview := func() []string {
		before := world.Digest(t, w.Home)
		shown := exits(t, w.RunWith("yes\n", "skills", "uninstall", "--clients=codex", "--skills=issue, review"), 1, "Nothing was changed")
		equal(t, "home", world.Digest(t, w.Home), before)
		return strings.Fields(shown[strings.LastIndex(shown, "coagent8 skills"):])[1:]
	}
	stale, edited := preview(), skillFile(w.Home+"/.codex", "review")
	w.Write(edited, w.Read(edited)+"Be brief.\n")
	before := world.Digest(t, w.Home)
	exits(t, w.Run(stale...), 3, "APPLY_CONFLICT")
	exits(t, w.Run("skills", "uninstall", "--apply="), 3, "APPLY_CONFLICT")
	equal(t, "home", world.Digest(t, w.Home), before)

	got := decode[struct {
		Applied   bool
		Changes   []struct{ Action string }
		LeftAlone []struct{ State, Path string } `json:"left_alone"`
	}](t, exits(t, w.Run(append(preview(), "--json")...), 1))
	equal(t, "applied", got.Applied, true)
	equal(t, "changes", got.Changes, []struct{ Action string }{{"remember"}, {"remove"}})
	equal(t, "left alone", got.LeftAlone, []struct{ State, Path string }{{"edited", edited}})
	contains(t, w.Read(edited), "Be brief.")
}

func TestSkillsRefuseBadInput(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	before := world.Digest(t, w.Home)
	for flag, want := range map[string]string{
		"--skills=reviews": "Did you mean coagent8-review?", "--skills=../x": "not a skill", "--clients=vim": "not a client",
		"--skills=": "at least one", "--apply=1": "none of the others",
	} {
		got := w.Run("skills", "install", "--yes", flag)
		exits(t, got, 2)
		contains(t, got.Stderr, want)
	}
	equal(t, "home", world.Digest(t, w.Home), before)
	configure(w, "{broken")
	exits(t, w.Run("skills", "disable", "--yes"), 3, "CONFIG_INVALID")
	equal(t, "configuration", w.Read(w.Data+"/config.json"), "{broken")
}

func TestKilledSkillsChangeIsCompletedByTheNextCommand(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("skills", "install", "--clients=codex", "--yes"), 0)
	// The change waits for this lock once its journal is saved.
	held, err := storage.TryLock(filepath.Join(w.Data, "state", "config.lock"))
	must(t, err)
	change := w.Command("skills", "disable", "--clients=codex", "--yes")
	must(t, change.Start())
	world.Eventually(t, "the journal is saved", func() bool {
		_, err := os.Stat(filepath.Join(w.Data, "state", "skills-journal.json"))
		return err == nil
	})
	must(t, change.Process.Kill())
	equal(t, "killed", change.Wait() != nil, true)
	must(t, held.Release())
	lacks(t, exits(t, w.Run("skills", "status", "--clients=codex"), 0, " disabled "), " installed ")
	left, err := os.ReadDir(filepath.Join(w.Home, ".codex", "skills"))
	must(t, err)
	equal(t, "skills left", len(left), 0)
}
