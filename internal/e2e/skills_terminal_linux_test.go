package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestSkillsChangeOnlyOnAYes(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	ask := func() *world.Terminal {
		terminal := w.Terminal(w.Command("skills", "install", "--clients=codex"))
		terminal.Await("coagent8-consult")
		terminal.Await("[N]o: ")
		return terminal
	}
	answer := func(terminal *world.Terminal, keys string) world.Output {
		terminal.Type(keys)
		return terminal.Wait()
	}
	before := world.Digest(t, w.Home)
	for keys, code := range map[string]int{"n\n": 1, "\n": 1, "\x04": 1, "\x03": 130} {
		exits(t, answer(ask(), keys), code)
		equal(t, "home", world.Digest(t, w.Home), before)
	}
	overtaken := ask()
	exits(t, answer(ask(), "y\n"), 0, "Done")
	exits(t, answer(overtaken, "y\n"), 3, "APPLY_CONFLICT")
}
