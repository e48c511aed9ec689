package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

var homeVariables = map[string]string{"codex": "CODEX_HOME", "claude": "CLAUDE_CONFIG_DIR"}

func TestSetupFromAnotherShellKeepsWhatTheFirstSaw(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	plain, settings := w.Env, filepath.Join(w.Home, "mine.json")
	w.Write(settings, `{"backends":{"claude":{"passEnv":["MINE"]}}}`)
	w.Env = plain.With("COAGENT8_CONFIG", settings).With("COAGENT8_DIR", t.TempDir())
	exits(t, w.Run("setup", everyHost), 0)
	contains(t, w.Read(hostFile(w, "codex")), "MINE", "mine.json")
	before := hostsState(t, w)
	w.Env = plain
	exits(t, w.Run("setup", everyHost), 0, "Nothing was changed")
	equal(t, "home", hostsState(t, w), before)

	other := filepath.Join(w.Home, "other.json")
	w.Write(other, "{}")
	w.Env = plain.With("COAGENT8_CONFIG", other)
	exits(t, w.Run("setup", everyHost), 0)
	equal(t, "the new value", entryOf(t, w, "codex").Env["COAGENT8_CONFIG"], other)
	w.Env = plain
	exits(t, w.Run("cleanup", "--yes"), 0)
	exits(t, w.Run("setup", everyHost), 0)
	lacks(t, w.Read(hostFile(w, "codex")), "MINE", "other.json")
}

func TestSetupGivesDesktopHostsTheHomesAndHistory(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	plain := w.Env
	values := map[string]string{"CODEX_HOME": t.TempDir(), "CLAUDE_CONFIG_DIR": t.TempDir(), "COAGENT8_HISTORY": "off"}
	for name, value := range values {
		w.Env = w.Env.With(name, value)
	}
	exits(t, w.Run("setup", "--clients=agy,vscode"), 0)
	w.Env = plain.With("CODEX_HOME", t.TempDir())
	exits(t, w.Run("status", "--clients=agy,vscode"), 0, "All is in order")
	w.Env = plain.With("COAGENT8_HISTORY", "on")
	exits(t, w.Run("setup", "--clients=agy"), 0, "updated")
	for name, value := range values {
		equal(t, name, entryOf(t, w, "vscode").Env[name], value)
	}
	lacks(t, w.Read(hostFile(w, "agy")), "COAGENT8_HISTORY")
	equal(t, "agy's CODEX_HOME", entryOf(t, w, "agy").Env["CODEX_HOME"], values["CODEX_HOME"])
}

func TestEntriesUnderAnotherHomeAreNamed(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, host string) {
		w := world.New(t)
		variable, folder := homeVariables[host], t.TempDir()
		plain, moved := w.Env, w.Env.With(variable, folder)
		w.Env = moved
		exits(t, w.Run("setup", "--clients="+host), 0)
		w.Env = plain
		for _, line := range [][]string{{"status"}, {"repair"}, {"cleanup", "--yes"}} {
			lacks(t, exits(t, w.Run(line...), 1, variable+" set to "+folder), "Nothing is set up", "Nothing to remove")
		}
		exits(t, w.Run("cleanup", "--clients=agy"), 0)

		// Two sound homes are no fault, but cleanup must not leave one unsaid.
		exits(t, w.Run("setup", "--clients="+host), 0)
		exits(t, w.Run("repair"), 0)
		w.Env = moved
		exits(t, w.Run("cleanup", "--yes"), 1, "removed", variable+" unset")
		w.Env = plain
		exits(t, w.Run("cleanup", "--yes"), 0, "removed")
	})
}

func TestSetupAndSkillsRefuseAHomeThatIsNotAbsolute(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	plain, before := w.Env, world.Digest(t, w.Home)
	for variable, value := range map[string]string{"CODEX_HOME": "~/cx", "CLAUDE_CONFIG_DIR": "cx"} {
		w.Env = plain.With(variable, value)
		for _, line := range [][]string{{"setup"}, {"status"}, {"cleanup", "--yes"}, {"skills", "install", "--yes"}} {
			got := w.Run(line...)
			exits(t, got, 3)
			contains(t, got.Stdout+got.Stderr, variable, "not an absolute path")
		}
	}
	equal(t, "home", world.Digest(t, w.Home), before)
}

func TestStatusSaysThatAnEditedEntryHasLostItsCommand(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	old, run := binaryIn(t, w, t.TempDir())
	exits(t, run("setup"), 0)
	replaceIn(t, w, hostFile(w, "claude"), `"4h"`, `"1h"`)
	lacks(t, exits(t, w.Run("status"), 1, "was edited"), "is missing")
	must(t, os.Remove(old))
	for _, command := range []string{"status", "repair"} {
		exits(t, w.Run(command), 1, entryOf(t, w, "claude").Command+", is missing", "Put "+world.Binary(t))
	}
}

func TestSkillsStatusGivesAdviceThatWorks(t *testing.T) {
	forCases(t, map[string]int{"repair": 1, "install": 3}, func(t *testing.T, quoted int) {
		w := world.New(t, "codex")
		advice := strings.Fields(strings.Split(exits(t, w.Run("skills", "status"), 1, "missing"), "`")[quoted])[1:]
		if advice[0] == "skills" {
			advice = append(advice, "--yes")
		}
		exits(t, w.Run(advice...), 0)
		lacks(t, exits(t, w.Run("skills", "status"), 0, "installed"), "missing")
	})
}
