package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestScriptIsWatchedAtWork(t *testing.T) {
	t.Parallel()
	w := echoing(world.New(t, "codex"))
	handle := runsScript(t, w, 0, asking+`console.log("half way"); await ask("hang")`, "--detach").Handle
	watcher := w.Terminal(w.Command("watch", handle))
	watcher.Await("half way")
	watcher.Await("So far")
	exits(t, w.Run("cancel", handle), 0)
	contains(t, watcher.Wait().Stdout, "ABORTED")
}

func TestScriptAsksAtATerminal(t *testing.T) {
	t.Parallel()
	w := echoing(world.New(t, "codex"))
	terminal := w.Terminal(w.Command(scriptCommand(w, asking+askingDear+askingLate+`
		await ask("on");
		return [await dear("no"), await dear("none"), await dear("yes")].map(text => text.split(" ")[0]).join()`)...))
	terminal.Await(approvalPrompt)
	awaitModelCalls(t, w, 1)
	terminal.Type("once\n")
	terminal.Await("the answer was not used")
	for _, keys := range []string{"no\n", "\x04", "once\n"} {
		terminal.Await(approvalPrompt)
		terminal.Type(keys)
	}
	exits(t, terminal.Wait(), 0, "POLICY_DENIED,POLICY_DENIED,A-yes")
	equal(t, "questions", questionsSince(w, 0), []string{"on", "yes"})
}
