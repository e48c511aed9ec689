package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

type setupReport struct {
	OK, Applied bool
	Digest      string
	Hosts       []struct{ Client, State string }
	Changes     []struct{ Path, Backup string }
}

func TestSetupTakesTheHostsThatAreFound(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	exits(t, w.Run("setup"), 1, "No agent was found")
	exits(t, w.Run("status"), 1, "Nothing is set up")
	exits(t, w.Run("cleanup"), 0, "Nothing to remove")
	exits(t, w.Run("setup", "--clients=emacs"), 2)
	exits(t, w.Run("cleanup", "--clients=", "--yes"), 2)

	w = world.New(t, "codex")
	w.Write(hostFile(w, "vscode"), "// mine\n")
	before := world.Digest(t, w.Home)
	exits(t, w.Run("repair"), 1, "Nothing is set up")
	exits(t, w.Run("setup", "--dry-run"), 0, "register the server", "install 6 skills")
	equal(t, "home after a dry run", world.Digest(t, w.Home), before)

	got := decode[setupReport](t, exits(t, w.Run("setup", "--json"), 0))
	equal(t, "hosts", got.Hosts, []struct{ Client, State string }{{"codex", "added"}, {"vscode", "added"}})
	equal(t, "backup", w.Read(got.Changes[1].Backup), "// mine\n")
	equal(t, "starts of the host's CLI", w.Starts("codex"), 0)
	exits(t, w.Run("status"), 0, "working", "6 installed", "All is in order")
}

func TestSetupEntriesOutwaitTheServer(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	exits(t, w.Run("setup", everyHost), 0)
	for _, host := range everyCLI {
		e := entryOf(t, w, host)
		wait, err := time.ParseDuration(e.Args[2])
		must(t, err)
		limit := time.Duration(e.Timeout)*time.Millisecond + time.Duration(e.TimeoutSeconds+int(e.ToolTimeoutSec))*time.Second
		if wait < 15*time.Minute || limit <= wait {
			t.Errorf("%s waits %v for a server that waits %v", host, limit, wait)
		}
	}
}

func TestSetupForwardsNamesAndPinsOurFolders(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	data := filepath.Join(w.Home, "elsewhere")
	w.Setenv("coagent8_DIR", "~/elsewhere")
	w.Setenv("ANTHROPIC_API_KEY", "the-secret")
	w.Setenv("TEAM_TOKEN", "the-secret")
	w.Write(filepath.Join(data, "config.json"), `{"backends":{"claude":{"passEnv":["TEAM_*","LATER"]}}}`)
	w.Write(hostFile(w, "codex"), "model_provider = 'mine'\n[model_providers.mine]\nenv_key = 'MY_KEY'\n")
	exits(t, w.Run("setup", everyHost), 0)
	for name := range strings.FieldsSeq(`ANTHROPIC_API_KEY OPENAI_BASE_URL GEMINI_API_KEY CODEX_HOME CLAUDE_CONFIG_DIR AGY_PATH https_proxy
		SSL_CERT_FILE XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS COAGENT8_NESTED_TURN coagent8_HISTORY TEAM_TOKEN LATER MY_KEY`) {
		if !slices.Contains(entryOf(t, w, "codex").EnvVars, name) {
			t.Errorf("%s is not forwarded", name)
		}
	}
	for _, host := range hostNames {
		lacks(t, w.Read(hostFile(w, host)), "the-secret", "*")
		equal(t, host+"'s data folder", entryOf(t, w, host).Env["COAGENT8_DIR"], data)
	}

	// Another shell has none of these variables.
	before := hostsState(t, w)
	w.Env = w.Env.Without("coagent8_DIR", "TEAM_TOKEN")
	exits(t, w.Run("status"), 0)
	exits(t, w.Run("repair"), 0, "Nothing was changed")
	equal(t, "home", hostsState(t, w), before)
}

func TestPromptsForReviewAndDelegateStayUnlessAsked(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	agySettings := filepath.Join(w.Home, ".gemini", "antigravity-cli", "settings.json")
	w.Write(agySettings, "{}")
	allowed := func(want bool) {
		t.Helper()
		tools := entryOf(t, w, "codex").Tools
		equal(t, "session", tools["session"]["approval_mode"], "approve")
		contains(t, w.Read(claudeSettings(w)), "mcp__coagent8__consult", "mcp__coagent8__session")
		for _, tool := range []string{"review", "delegate"} {
			equal(t, "Codex allows "+tool, tools[tool] != nil, want)
			equal(t, "Claude Code allows "+tool, strings.Contains(w.Read(claudeSettings(w)), tool), want)
		}
		equal(t, "agy allows all", strings.Contains(w.Read(agySettings), "mcp(coagent8/*)"), want)
	}
	exits(t, w.Run("setup"), 0)
	allowed(false)
	exits(t, w.Run("setup", "--allow-all-tools"), 0, "updated")
	exits(t, w.Run("setup"), 0, "Nothing was changed")
	exits(t, w.Run("repair"), 0, "Nothing was changed")
	allowed(true)
	exits(t, w.Run("setup", "--allow-all-tools=false"), 0, "updated")
	allowed(false)

	// What the user decides by hand stands.
	const own = `{"permissions":{"allow":["mcp(coagent8/*)"]}}`
	w.Write(agySettings, own)
	replaceIn(t, w, claudeSettings(w), "mcp__coagent8__issue", "mcp__coagent8__review")
	exits(t, w.Run("repair"), 0, "Nothing was changed")
	exits(t, w.Run("cleanup", "--yes"), 0)
	equal(t, "agy's settings", w.Read(agySettings), own)
	equal(t, "Claude Code's settings", strings.Join(strings.Fields(w.Read(claudeSettings(w))), ""), `{"permissions":{"allow":["mcp__coagent8__review"]}}`)
}

func TestEntriesAreKnownAfterAMoveOrWithoutRecords(t *testing.T) {
	forEach(t, []string{"repair", "repair without records", "cleanup", "cleanup without records"}, func(t *testing.T, name string) {
		w := world.New(t)
		hostFiles{"# mine\n", "{\n  \"a\": 1\n}\n", `{"model":"m"}`}.write(w)
		before := map[string]string{claudeSettings(w): w.Read(claudeSettings(w))}
		for _, host := range hostNames {
			before[hostFile(w, host)] = w.Read(hostFile(w, host))
		}
		old, run := binaryIn(t, w, t.TempDir())
		exits(t, run("setup"), 0)
		equal(t, "command", filepath.Base(filepath.Dir(entryOf(t, w, "agy").Command)), filepath.Base(filepath.Dir(old)))
		exits(t, w.Run("status"), 0, "working")
		must(t, os.Remove(old))
		if strings.HasSuffix(name, "records") {
			must(t, os.RemoveAll(w.Data))
		}
		exits(t, w.Run("status"), 1, "does not start", "coagent8 repair")
		if strings.HasPrefix(name, "repair") {
			equal(t, "entries updated", strings.Count(exits(t, w.Run("repair"), 0), "updated"), 4)
			exits(t, w.Run("status"), 0, "All is in order")
		}
		exits(t, w.Run("cleanup", "--yes"), 0)
		for file, want := range before {
			equal(t, file, w.Read(file), want)
		}
	})
}

func TestRepairPutsBackWhatIsMissing(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	exits(t, w.Run("setup", "--clients=codex"), 0)
	exits(t, w.Run("skills", "disable", "--clients=codex", "--skills=delegate", "--yes"), 0)
	before := hostsState(t, w)
	must(t, os.RemoveAll(filepath.Join(w.Home, ".codex")))
	exits(t, w.Run("status"), 1, "missing", "not set up")
	exits(t, w.Run("repair"), 0, "5 installed", "1 disabled")
	equal(t, "home", hostsState(t, w), before)
}

func TestTemporaryBinaryIsCopied(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	built, run := binaryIn(t, w, filepath.Join(t.TempDir(), "go-build123", "b001", "exe"))
	exits(t, run("setup"), 0, "copy the binary")
	exits(t, run("setup"), 0, "Nothing was changed")
	must(t, os.Remove(built))
	copied := filepath.Join(w.Data, "bin", filepath.Base(built))
	equal(t, "command", entryOf(t, w, "codex").Command, copied)
	exits(t, w.Run("cleanup", "--clients=codex", "--yes"), 0)
	exits(t, w.Run("status", "--clients=claude"), 0, "working")
	exits(t, w.Run("cleanup", "--yes"), 0, "delete the copy")
	if _, err := os.Stat(copied); err == nil {
		t.Fatal("the copy is still there")
	}
}

func TestCleanupNeedsConsentAndAFreshDigest(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("setup"), 0)
	preview := func() string { return decode[setupReport](t, exits(t, w.Run("cleanup", "--json"), 1)).Digest }
	stale := preview()
	exits(t, w.Run("cleanup"), 1, "Nothing was changed", "coagent8 cleanup --apply="+stale)
	w.Write(hostFile(w, "codex"), "model = 'm'\n"+w.Read(hostFile(w, "codex")))
	before := hostsState(t, w)
	exits(t, w.Run("cleanup", "--apply="+stale), 3, "APPLY_CONFLICT")
	equal(t, "home", hostsState(t, w), before)
	exits(t, w.Run("cleanup", "--apply="+preview()), 0, "removed")
	equal(t, "the file", w.Read(hostFile(w, "codex")), "model = 'm'\n")
	exits(t, w.Run("repair"), 1, "Nothing is set up")
}
