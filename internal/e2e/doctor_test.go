package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/text"
)

// diagnosis is what tests read of either scope's JSON.
type diagnosis struct {
	Ready, Truncated bool
	Version          string
	Blockers         []struct{ Code string }
	Warnings         []string
	Backends         []struct {
		ID, State, Path, Version, Billing string
		SignedIn                          *bool  `json:"signed_in"`
		ReadOnly                          string `json:"read_only"`
		CoolingUntil                      string `json:"cooling_until"`
		Models                            []struct {
			ID, Access, Reason string
			Aliases            []string
			Price              *float64 `json:"output_usd_per_million"`
		}
	}
}

// unaligned lets a test quote a table's row with single spaces.
func unaligned(table string) string {
	var rows strings.Builder
	for row := range strings.Lines(table) {
		rows.WriteString(text.OneLine(row) + "\n")
	}
	return rows.String()
}

func TestDoctorGivesEachBackendItsStateAndNextStep(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	w.Configure("codex", modelserver.StandIn{Subscription: true, QuotaUsedPercent: new(25.0)})
	w.Configure("claude", modelserver.StandIn{SignedOut: true})
	w.Setenv("CODEX_PATH", w.Path("codex"))
	configure(w, `{"governance":{"askAbovePrice":7}}`)
	contains(t, unaligned(exits(t, w.Run("doctor"), 0)), "Ready: codex.",
		"subscription 75% left, resets in 2h enforced "+w.Path("codex"), "claude signed out", "claude auth login", "agy not installed - - - observed",
		"Data folder "+w.Data+" (in use)", filepath.Join(w.Data, "config.json")+" (in use)",
		"CODEX_PATH environment", "governance.askAbovePrice file 7", "governance.priceMultiplier default 2")

	found := decode[diagnosis](t, exits(t, w.Run("doctor", "--json"), 0))
	exits(t, w.Run("version"), 0, "coagent8 "+found.Version+"\n")
	equal(t, "sign-in", []*bool{found.Backends[0].SignedIn, found.Backends[1].SignedIn, found.Backends[2].SignedIn}, []*bool{new(true), new(false), nil})
	modelCalls(t, w, 0)
	equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
}

func TestDoctorHealthProbesAnewAndModelsDoesNot(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		host := w.MCP(world.MCPOptions{})
		succeeds(t, host.Call("doctor", `{}`), cli+": ready.")
		cold := w.Starts(cli)
		succeeds(t, host.Call("doctor", `{"detail":"full"}`))
		exits(t, w.Run("models"), 0, cli+": ready.")
		equal(t, "starts when warm", w.Starts(cli), cold)

		w.Configure(cli, modelserver.StandIn{SignedOut: true})
		succeeds(t, host.Call("doctor", `{"scope":"health"}`), "Nothing is ready.", "signed out")
		succeeds(t, host.Call("doctor", `{}`), cli+": signed out.")
		modelCalls(t, w, 0)
	})
}

func TestDoctorAnswersWhereNoTurnCanRun(t *testing.T) {
	type trouble struct {
		cause func(*world.World)
		want  string
	}
	withConfig := func(content string) func(*world.World) { return func(w *world.World) { configure(w, content) } }
	forCases(t, map[string]trouble{
		"misspelt limit": {withConfig(`{"governance":{"dailyLimitUsdd":1}}`), "CONFIG_INVALID"},
		"not JSON":       {withConfig(`{"governance":`), "CONFIG_INVALID"},
		"not allowed":    {withConfig(`{"routing":{"allowedBackends":["claude"]}}`), "routing.allowedBackends leaves it out"},
		"limit reached": {func(w *world.World) {
			w.Run("consult", "q")
			configure(w, `{"governance":{"dailyLimitUsd":0.0000001}}`)
		}, "PRICE_LIMIT"},
		"nested":       {func(w *world.World) { w.Setenv("COAGENT8_NESTED_TURN", "1") }, "NESTED_TURN"},
		"wrong path":   {func(w *world.World) { w.Setenv("CODEX_PATH", filepath.Join(w.Bin, "gone")) }, "CODEX_PATH names"},
		"too old":      {func(w *world.World) { w.Configure("codex", modelserver.StandIn{Version: "0.1.0"}) }, "npm install -g @openai/codex@latest"},
		"broken probe": {func(w *world.World) { w.Configure("codex", modelserver.StandIn{BrokenProbe: true}) }, "failing"},
		"no home":      {func(w *world.World) { w.Env = w.Env.Without("HOME", "USERPROFILE") }, "COAGENT8_DIR"},
	}, func(t *testing.T, c trouble) {
		w := world.New(t, "codex")
		c.cause(w)
		repository := world.Digest(t, w.Repo)
		exits(t, w.Run("doctor"), 1, "Nothing is ready.", c.want)
		exits(t, w.Run("models"), 1, c.want)
		full := succeeds(t, w.MCP(world.MCPOptions{}).Call("doctor", `{"scope":"health","detail":"full"}`), c.want)
		equal(t, "ready", decode[diagnosis](t, full.Text).Ready, false)
		equal(t, "repository", world.Digest(t, w.Repo), repository)
	})
}

func TestDoctorWorksInAHomeFolder(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		era.Dir, era.Roots = w.Home, []string{w.Home}
		succeeds(t, w.MCP(era).Call("doctor", `{"scope":"health"}`), "Ready: codex.", "API key")
	})
}

func TestDoctorShowsACooldown(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{UsageLimit: true})
	exits(t, w.Run("consult", "q"), 3, "RATE_LIMITED")
	exits(t, w.Run("doctor", "--backend", "Codex"), 1, "cooling down", "name it to try anyway")
	if decode[diagnosis](t, w.Run("doctor", "--json").Stdout).Backends[0].CoolingUntil == "" {
		t.Error("the JSON does not say when the cooldown ends")
	}
	equal(t, "exit for an unknown backend", w.Run("doctor", "--backend", "codx").Code, 2)
}

func TestDoctorPrintsNoSecret(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	key := "sk-proj-" + strings.Repeat("Ab3dE6gH", 6)
	w.Setenv("OPENAI_API_KEY", key)
	w.Setenv("ANTHROPIC_API_KEY", key)
	w.Setenv("AGY_PATH", filepath.Join(w.Bin, key))
	w.Configure("codex", modelserver.StandIn{DefaultModel: key})
	configure(w, `{"allowedChecks":["TOKEN=`+key+` make"],"issueUrl":"https://tracker.invalid/new?t=marzipan",
		"backends":{"other":{"acp":["other","--key","marzipan"]}},"`+key+`":1}`)
	for _, command := range [][]string{{"doctor"}, {"doctor", "--json"}, {"models"}, {"models", "--json"}} {
		lacks(t, exits(t, w.Run(command...), 0, "[REDACTED]"), "Ab3dE6gH", "marzipan", modelserver.MadeUpKey("codex"))
	}
}

func TestDoctorNamesAnUnusableDataFolder(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	must(t, os.WriteFile(w.Data, nil, 0o600))
	contains(t, w.Run("doctor").Stdout, w.Data+" (unusable)", "set COAGENT8_DIR")
}

func TestDoctorAndIssueDefinitionsAreSmall(t *testing.T) {
	t.Parallel()
	listed := decode[struct {
		Tools []struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			InputSchema json.RawMessage `json:"inputSchema"`
		}
	}](t, string(world.New(t).MCP(world.MCPOptions{}).Request("tools/list", "").Result))
	size := 0
	for _, tool := range listed.Tools {
		if tool.Name == "doctor" || tool.Name == "issue" {
			size += len(world.JSON(tool))
		}
	}
	if t.Logf("%d bytes", size); size == 0 || size >= 850 {
		t.Fail()
	}
}
