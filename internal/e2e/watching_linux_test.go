package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestLeavingAWatchOrTheBoardStopsNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Setenv("TERM", "xterm")
	w.Setenv("NO_COLOR", "")
	release := held(w)
	handle := handleIn(exits(t, w.Run("consult", "--detach", "A long question"), 0))
	watch := w.Terminal(w.Command("watch", handle))
	watch.Await("codex: thinking")
	watch.Type("\x03")
	exits(t, watch.Wait(), 130, "The watch was stopped")

	for _, key := range []string{"\x03", "q"} {
		board := w.Terminal(w.Command("watch"))
		board.Await("1 running")
		board.Await("codex: writing")
		if key == "q" {
			release()
			board.Await("0 running")
		}
		board.Type(key)
		equal(t, "the screen is given back", strings.HasSuffix(exits(t, board.Wait(), 0), "\x1b[?25h\x1b[?1049l"), true)
	}
	exits(t, w.Run("watch", handle), 0, "So far")

	exits(t, w.Terminal(w.Command("watch", "nothing")).Wait(), 3, "\x1b[31mError [")
	lacks(t, exits(t, w.Run("watch", "nothing"), 3, "Error ["), "\x1b")
	for _, setting := range []string{"NO_COLOR=1", "TERM=dumb"} {
		cmd := w.Command("watch", "nothing")
		cmd.Env = append(cmd.Env, setting)
		lacks(t, exits(t, w.Terminal(cmd).Wait(), 3, "Error ["), "\x1b")
	}
}
