package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"coagent8/fixtures/world"
)

// limitFileSize is a full disk for one server: its writes fail beyond that size.
func limitFileSize(t *testing.T, host *world.Client, size uint64) {
	t.Helper()
	var limit unix.Rlimit
	must(t, unix.Prlimit(host.Process().Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(size, limit.Max)
	must(t, unix.Prlimit(host.Process().Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func TestDiskThatIsFullFromTheStartCostsOnlyTheSession(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	// The CLI would inherit the limit, and has files of its own to write.
	unlimited := filepath.Join(w.Home, "wrapper", "codex")
	w.Write(unlimited, "#!/bin/sh\nulimit -S -f \"$(ulimit -H -f)\"\nexec '"+w.Path("codex")+"' \"$@\"\n")
	must(t, os.Chmod(unlimited, 0o700))
	configure(w, args{"backends": args{"codex": args{"executable": unlimited}}}.String())
	say(w, reply{Text: "The paid answer."})
	host := w.MCP(world.MCPOptions{})

	limitFileSize(t, host, 0)
	succeeds(t, host.Call("consult", `{"proposal":"q"}`), "The paid answer.", "(finished)", "Warning: The session could not be saved")
	limitFileSize(t, host, unix.RLIM_INFINITY)
	saved := succeeds(t, host.Call("consult", `{"proposal":"q"}`), "(ready)")
	lacks(t, saved.Text+exits(t, w.Run("session", "list"), 0), "Warning:")

	limitFileSize(t, host, 0)
	say(w, reply{Text: "The next answer."})
	succeeds(t, host.Call("consult", args{"proposal": "q", "session_handle": saved.Handle()}.String()), "The next answer.", "(finished)")
	// Another process must not take the earlier answer for the latest.
	lacks(t, exits(t, w.Run("session", "result", saved.Handle()), 3, "interrupted"), "The paid answer.")
}

func TestDiskThatFillsDuringATurnKeepsTheAnswer(t *testing.T) {
	forCases(t, map[string]uint64{"no byte fits": 0, "lines tear": 3000}, func(t *testing.T, room uint64) {
		w := world.New(t, "codex")
		say(w, reply{Text: "first answer"})
		handle := storeSession(t, w, "q")
		host := w.MCP(world.MCPOptions{})
		answer, full := lines(10_000), make(chan struct{})
		w.Model.Script(func(r request) reply {
			select {
			case <-full:
			case <-r.Gone:
			}
			return reply{Text: answer}
		})
		call := host.Start("consult", args{"proposal": "q", "session_handle": handle}.String())
		awaitModelCalls(t, w, 2)
		limitFileSize(t, host, room)
		close(full)
		succeeds(t, call.Wait(), answer, "(finished)", "Warning: The history is incomplete", "Warning: The session could not be saved")
		succeeds(t, host.Call("session", args{"action": "result", "session_handle": handle}.String()), answer)

		lacks(t, exits(t, w.Run("session", "result", handle), 3, "interrupted"), "first answer")
		exits(t, w.Run("session", "history", handle), 0, "first answer")
		leftovers, err := filepath.Glob(storedFile(t, w, handle, ".*"))
		must(t, err)
		equal(t, "temporary files", leftovers, nil)
	})
}
