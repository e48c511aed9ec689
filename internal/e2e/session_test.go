package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestSessionContinuesAfterARestart(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) { continuesAfterRestart(t, world.New(t, cli), cli) })
}

func TestSessionKeepsItsModelAndEffort(t *testing.T) {
	models := map[string]string{"codex": "gpt-6-luna", "claude": "claude-sonnet-5-6", "agy": "gemini-3.1-pro-high"}
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, everyCLI...)
		asked, effort := models[cli], "high"
		if cli == "agy" {
			asked, effort = "gemini-3.1-pro-low", "" // Its effort is part of the model's id.
		}
		handle := newSession(t, w, "q", "--backend", cli, "--model", asked, "--reasoning-effort", "high")
		succeeds(t, w.MCP(world.MCPOptions{}).Call("consult", followUp(handle, "again")), "CoAgent8: "+cli+" - "+models[cli])
		for _, call := range modelCalls(t, w, 2) {
			equal(t, "choice", []string{call.CLI, call.Model, call.Effort}, []string{cli, models[cli], effort})
		}
	})
}

func TestSessionKeepsItsModelWhenTheDefaultChanges(t *testing.T) {
	defaults := map[string]string{"codex": "gpt-6-luna", "claude": "claude-sonnet-5-6", "agy": "gemini-3.1-pro-high"}
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		handle := newSession(t, w, "q")
		configure(w, `{"backends": {"`+cli+`": {"defaultModel": "`+defaults[cli]+`"}}, "governance": {"askAbovePrice": 100, "priceMultiplier": 100}}`)
		exits(t, w.Run("consult", "--session", handle, "again"), 0)
		newSession(t, w, "q")
		calls := modelCalls(t, w, 3)
		equal(t, "the session's model", calls[1].Model, calls[0].Model)
		equal(t, "a new session's model", calls[2].Model, defaults[cli])
	})
}

func TestSessionTakesOnlyAModelThatWorked(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	configure(w, `{"governance": {"models": {"allow": ["gpt-5.5"]}}}`)
	handle := newSession(t, w, "q", "--model", "gpt-6-luna", "--reasoning-effort", "high")
	say(w, reply{Status: 404})
	exits(t, w.Run("consult", "--session", handle, "--model", "gpt-5.5", "q"), 3, "Error [MODEL_UNAVAILABLE]")
	say(w, reply{Text: "ok"})
	ranWith := func(flags ...string) []string {
		exits(t, w.Run(append([]string{"consult", "--session", handle, "q"}, flags...)...), 0)
		calls := w.Model.Requests()
		return []string{calls[len(calls)-1].Model, calls[len(calls)-1].Effort}
	}
	equal(t, "after a refusal", ranWith(), []string{"gpt-6-luna", "high"})
	equal(t, "when changed", ranWith("--model", "gpt-5.5", "--reasoning-effort", "low"), []string{"gpt-5.5", "low"})
	equal(t, "after the change", ranWith(), []string{"gpt-5.5", "low"})
}

func TestSessionStaysWithItsBackendAndWorkspace(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	handle := newSession(t, w, "q", "--backend", "claude")
	exits(t, w.Run("consult", "--session", handle, "--backend", "codex", "q"), 3, "Error [SESSION_INVALID]", "with claude")
	exits(t, w.Run("consult", "--session", handle, "-C", t.TempDir(), "q"), 3, "Error [SESSION_INVALID]", "another workspace")
	modelCalls(t, w, 1)
	w.Write("src/main.go", "package main")
	exits(t, w.Run("consult", "--session", handle, "-C", filepath.Join(w.Repo, "src"), "q"), 0, "CoAgent8: claude", handle)
}

func TestSessionIsReadOnlyWhenResumed(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		handle := newSession(t, w, "q")
		before := world.Digest(t, w.Repo)
		say(w, reply{Write: &modelserver.File{Path: "new.txt", Content: "x"}}, reply{Shell: "echo x > other.txt"}, reply{Text: "Done."})
		exits(t, w.Run("consult", "--session", handle, "Write."), 0, "Done.")
		equal(t, "refused tool calls", len(modelCalls(t, w, 4)[3].ToolResults), 2)
		equal(t, "repository", world.Digest(t, w.Repo), before)
	})
}

func TestSessionIsNotResumedUnderAnUnconfirmedProfile(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		handle := newSession(t, w, "q")
		w.Configure(cli, modelserver.StandIn{IgnoreProfile: true})
		exits(t, w.Run("consult", "--session", handle, "q"), 3, "Error [SANDBOX_UNAVAILABLE]")
		w.Configure(cli, modelserver.StandIn{})
		exits(t, w.Run("consult", "--session", handle, "q"), 0, handle+" (ready)")
	})
}

func TestSessionExpiresTwoHoursAfterItsLastUse(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "first"}, reply{Text: "second"})
	handle := newSession(t, w, "q")
	age := func(by time.Duration) {
		file := sessionFile(t, w, handle, "session.json")
		record := decode[map[string]json.RawMessage](t, w.Read(file))
		for _, field := range []string{"created", "used"} {
			record[field] = json.RawMessage(world.JSON(decode[time.Time](t, string(record[field])).Add(-by)))
		}
		w.Write(file, world.JSON(record))
	}
	age(110 * time.Minute)
	exits(t, w.Run("consult", "--session", handle, "q"), 0, "second")
	age(110 * time.Minute)
	exits(t, w.Run("session", "result", handle), 0, handle+" (ready)")
	age(11 * time.Minute)
	exits(t, w.Run("consult", "--session", handle, "q"), 3, "Error [SESSION_INVALID]", "2 hours")
	modelCalls(t, w, 2)
	exits(t, w.Run("session", "result", handle), 0, "second", handle+" (finished)")
	exits(t, w.Run("session", "list"), 0, handle+"  finished  2h")
}

func TestSessionDropsAnEffortThatItsNewModelLacks(t *testing.T) {
	t.Parallel()
	dropsAnEffort(t, world.New(t, "codex"), "")
}

func TestSessionsEffortSwapsNoNamedModel(t *testing.T) {
	t.Parallel()
	w := world.New(t, "agy")
	configure(w, `{"governance": {"models": {"allow": ["gemini-3.1-pro-low", "gemini-3.1-pro-high"]}}}`)
	handle := newSession(t, w, "q", "--model", "gemini-3.1-pro", "--reasoning-effort", "high")
	exits(t, w.Run("consult", "--session", handle, "--model", "gemini-3.1-pro-low", "q"), 0, "agy - gemini-3.1-pro-low")
	exits(t, w.Run("consult", "--session", handle, "q"), 0, "agy - gemini-3.1-pro-low")
}
