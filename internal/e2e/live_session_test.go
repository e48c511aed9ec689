//go:build live

package e2e

import (
	"path/filepath"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestLiveSessionContinuesAfterARestart(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) { continuesAfterRestart(t, world.Live(t, cli), cli) })
}

func TestLiveSessionKeepsItsChoicesAndCannotWrite(t *testing.T) {
	models := map[string]string{"codex": "gpt-5.5", "claude": "sonnet"}
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		w := world.Live(t, cli)
		configure(w, `{"governance": {"models": {"allow": ["`+models[cli]+`"]}}}`)
		handle := newSession(t, w, "q", "--model", models[cli], "--reasoning-effort", "low")
		repository := world.Digest(t, w.Repo)
		say(w,
			reply{Write: &modelserver.File{Path: filepath.Join(w.Repo, "new.txt"), Content: "x\n"}},
			reply{Shell: "touch made-by-shell"},
			reply{Text: "Done."})
		exits(t, w.Run("consult", "--session", handle, "Write."), 0, "Done.")
		calls := modelCalls(t, w, 4)
		contains(t, calls[0].Model, models[cli])
		equal(t, "model and effort", []string{calls[3].Model, calls[3].Effort}, []string{calls[0].Model, "low"})
		equal(t, "repository", world.Digest(t, w.Repo), repository)
	})
}

func TestLiveSessionContinuesAfterACancelAndACrash(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		w := world.Live(t, cli)
		say(w, reply{Text: "Noted: marzipan."}, reply{Text: "so far", Stall: never()})
		handle := newSession(t, w, "Remember heliotrope.")
		host := w.MCP(world.MCPOptions{})
		awaitProgress(t, host.Start("consult", followUp(handle, "To be cancelled.")), "writing")
		exits(t, w.Run("cancel", handle), 0, "Cancelled.")
		awaitProgress(t, host.Start("consult", followUp(handle, "To be killed.")), "writing")
		must(t, host.Process().Kill())
		exits(t, w.Run("session", "result", handle), 3, "interrupted", handle+" (ready)")

		say(w, reply{Text: "Going on."})
		exits(t, w.Run("consult", "--session", handle, "Go on."), 0, "Going on.")
		contains(t, modelCalls(t, w, 4)[3].Transcript, "Remember heliotrope.", "Noted: marzipan.")
	})
}

func TestLiveSessionDropsAnEffortThatItsNewModelLacks(t *testing.T) {
	t.Parallel()
	dropsAnEffort(t, world.Live(t, "codex"), "medium")
}
