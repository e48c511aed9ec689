package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func initAtTerminal(w *world.World) *world.Terminal {
	terminal := w.Terminal(w.Command("init"))
	terminal.Await("npm test")
	terminal.Await("[y]es or [N]o: ")
	return terminal
}

func TestInitAsksAtATerminal(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "true", "true")
	for keys, code := range map[string]int{"n\n": 1, "\n": 1, "\x04": 1, "\x03": 130} {
		terminal := initAtTerminal(w)
		terminal.Type(keys)
		lacks(t, exits(t, terminal.Wait(), code), "Check:")
		untouchedByInit(t, w)
	}
	terminal := initAtTerminal(w)
	terminal.Type("Y\n")
	exits(t, terminal.Wait(), 0, "Check: PASS npm test")
	contains(t, noted(w), "npm test")
}

func TestInitKeepsAFileThatCameMeanwhile(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "true", "true")
	terminal := initAtTerminal(w)
	w.Write(".coagent8.json", "{}")
	terminal.Type("y\n")
	exits(t, terminal.Wait(), 3, "file exists")
	equal(t, "the file", w.Read(".coagent8.json"), "{}")
	lacks(t, noted(w), "npm")
}
