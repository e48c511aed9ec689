package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func allowing(rule string) string { return `{"permissions":{"allow":["` + rule + `"]}}` }

func rulesFile(w *world.World, host string) string {
	if host == "agy" {
		return filepath.Join(w.Home, ".gemini", "antigravity-cli", "settings.json")
	}
	return claudeSettings(w)
}

func TestSetupWithoutRecordsOwnsOnlyTheRulesThatItAdded(t *testing.T) {
	forEach(t, []string{"cleanup", "repair", "setup --allow-all-tools"}, func(t *testing.T, next string) {
		w := world.New(t, everyCLI...)
		own := map[string]string{"claude": allowing("mcp__coagent8__review"), "agy": allowing("mcp(coagent8/*)")}
		for host, content := range own {
			w.Write(rulesFile(w, host), content)
		}
		exits(t, w.Run("setup"), 0)
		exits(t, w.Run("setup", "--allow-all-tools"), 0)
		contains(t, w.Read(claudeSettings(w)), "mcp__coagent8__delegate")
		must(t, os.RemoveAll(w.Data))
		if next != "cleanup" {
			exits(t, w.Run(strings.Fields(next)...), 0, "Nothing was changed")
		}
		exits(t, w.Run("cleanup", "--yes"), 0)
		for host, content := range own {
			equal(t, host+"'s rules", w.Read(rulesFile(w, host)), content)
		}
	})
}

func TestSetupListsNoRuleThatItCouldNotWrite(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	w.Write(claudeSettings(w), "{}")
	// A folder where the rules' backup belongs makes that write fail, and no other.
	backup := fmt.Sprintf("%.12s-settings.json", fmt.Sprintf("%x", sha256.Sum256([]byte("{}"))))
	w.Write(filepath.Join(w.Data, "backups", "claude", backup, "file"), "")
	exits(t, w.Run("setup"), 1, "no backup could be made")
	equal(t, "listed rules", entryOf(t, w, "claude").Env["COAGENT8_SETUP_RULES"], "")
}

func TestSetupNamesARuleThatStillLiftsAPrompt(t *testing.T) {
	type own struct{ host, rule string }
	forCases(t, map[string]own{
		"tool": {"claude", "mcp__coagent8__review"}, "server": {"claude", "mcp__coagent8"},
		"wildcard": {"claude", "mcp__coagent8__*"}, "agy": {"agy", "mcp(coagent8/*)"},
	}, func(t *testing.T, c own) {
		w := world.New(t, c.host)
		file := rulesFile(w, c.host)
		w.Write(file, allowing(c.rule))
		exits(t, w.Run("setup", "--allow-all-tools"), 0)
		exits(t, w.Run("setup", "--allow-all-tools=false", "--dry-run"), 1, file, "with "+c.rule+", which")
		exits(t, w.Run("setup", "--allow-all-tools=false"), 1, file, "with "+c.rule+", which")
		lacks(t, w.Read(file), "delegate")
		replaceIn(t, w, file, `"`+c.rule+`"`, `"Read"`)
		exits(t, w.Run("setup", "--allow-all-tools=false"), 0)
	})
}

func TestCleanupWithdrawsOrNamesTheRulesOfAnEditedEntry(t *testing.T) {
	forEach(t, []string{"records kept", "records deleted"}, func(t *testing.T, name string) {
		w := world.New(t, "claude")
		w.Write(claudeSettings(w), allowing("Read"))
		exits(t, w.Run("setup", "--allow-all-tools"), 0)
		replaceIn(t, w, hostFile(w, "claude"), `"4h"`, `"1h"`)
		want, says := allowing("Read"), "remove the tools' rules"
		if name == "records deleted" {
			must(t, os.RemoveAll(w.Data))
			want, says = w.Read(claudeSettings(w)), claudeSettings(w)+" keeps mcp__coagent8__consult"
		}
		exits(t, w.Run("cleanup", "--yes"), 1, says)
		equal(t, "rules", w.Read(claudeSettings(w)), want)
		contains(t, w.Read(hostFile(w, "claude")), `"1h"`)
	})
}

func TestSetupSaysWhatAgyNeedsWithoutATerminal(t *testing.T) {
	t.Parallel()
	w := world.New(t, "agy", "claude")
	const advice = "coagent8 setup --clients=agy --allow-all-tools"
	lacks(t, exits(t, w.Run("setup", "--clients=claude"), 0), "--allow-all-tools")
	exits(t, w.Run("setup"), 0, "without a terminal", advice)
	lacks(t, exits(t, w.Run(strings.Fields(advice)[1:]...), 0), advice)
	lacks(t, exits(t, w.Run("setup"), 0), advice)
}
