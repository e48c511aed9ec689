//go:build live && !windows

package e2e

import (
	"strings"
	"testing"
)

func TestLiveARepeatedCallIsStopped(t *testing.T) {
	forEachCommand(t, []string{"cat missing.txt", "touch .git/denied"}, func(t *testing.T, worker, command string) {
		w := sandboxedWorld(t, worker)
		w.Model.Script(func(r request) reply {
			switch len(r.ToolResults) {
			case 0:
				return reply{Text: "I will begin.", Shell: "echo kept > kept.txt"}
			case 30:
				return reply{Text: "Nothing stopped me."}
			}
			return reply{Shell: command}
		})
		exits(t, w.Run("delegate", theTask, "--backend", worker, "--reviewer", "none"), 3,
			"RESOURCE_LIMIT", "12 times", command[strings.Index(command, " ")+1:], "limits.repeats", "kept.txt", "I will begin.")
	})
}

// Codex tells of a denied command in one way when it is quick, and in another when it is slow.
func TestLiveARepeatIsStoppedWhateverItsPace(t *testing.T) {
	t.Parallel()
	w := sandboxedWorld(t, "codex")
	w.Write("try.sh", "if rm slow 2>/dev/null; then sleep 0.3; else touch slow; fi\ntouch .git/denied\n")
	configure(w, `{"limits": {"repeats": 4}}`)
	w.Model.Script(func(r request) reply {
		if len(r.ToolResults) == 12 {
			return reply{Text: "Nothing stopped me."}
		}
		return reply{Shell: "sh try.sh"}
	})
	exits(t, w.Run("delegate", theTask, "--reviewer", "none"), 3, "RESOURCE_LIMIT", "4 times", "try.sh")
}

func TestLivePollingIsNotStopped(t *testing.T) {
	forEach(t, []string{"codex", "claude", "codex in the background"}, func(t *testing.T, name string) {
		// Claude Code's profile has no background commands.
		worker, _, background := strings.Cut(name, " ")
		first, look := reply{Shell: "echo kept > kept.txt"}, "sleep 0.1; test -f done"
		if background {
			first, look = reply{Shell: first.Shell + "; tail -f kept.txt", Background: true}, "test -f done"
		}
		w := sandboxedWorld(t, worker)
		w.Model.Script(func(r request) reply {
			switch len(r.ToolResults) {
			case 0:
				return first
			case 15:
				return reply{Text: workerClaim}
			}
			return reply{Shell: look}
		})
		got := w.Run("delegate", theTask, "--backend", worker, "--reviewer", "none")
		contains(t, got.Stdout, workerClaim, "kept.txt")
		lacks(t, got.Stdout+got.Stderr, "RESOURCE_LIMIT")
	})
}

func TestLiveCodexWaitsForALongCommand(t *testing.T) {
	t.Parallel()
	w := sandboxedWorld(t, "codex")
	configure(w, `{"limits": {"repeats": 2}}`)
	w.Model.Script(func(r request) reply {
		switch len(r.ToolResults) {
		case 0:
			return reply{Shell: "touch kept.txt; tail -f kept.txt", Background: true}
		case 3:
			return reply{Text: r.ToolResults[2]}
		}
		words := strings.Fields(r.ToolResults[0])
		return reply{Poll: words[len(words)-1]}
	})
	exits(t, w.Run("delegate", theTask, "--reviewer", "none"), 0, "Script completed")
}

func TestLiveCodexIsStoppedPollingNothing(t *testing.T) {
	t.Parallel()
	w := sandboxedWorld(t, "codex")
	w.Model.Script(func(r request) reply {
		if len(r.ToolResults) == 30 {
			return reply{Text: "Nothing stopped me."}
		}
		return reply{Poll: "42"}
	})
	exits(t, w.Run("delegate", theTask, "--reviewer", "none"), 3, "RESOURCE_LIMIT", "12 times", "write_stdin")
}

func TestLiveEachToolCallCountsOnce(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, worker string) {
		w := sandboxedWorld(t, worker)
		calls := []reply{{Shell: "echo kept > kept.txt"}, {Shell: "touch .git/denied"}, {Shell: "ls"}, {Read: "app.txt"}, {Text: workerClaim}}
		w.Model.Script(func(r request) reply { return calls[len(r.ToolResults)] })
		configure(w, `{"limits": {"toolCalls": 4, "memoryMiB": 2048}}`)
		delegates(t, w, "passed", "--backend", worker, "--reviewer", "none")
		configure(w, `{"limits": {"toolCalls": 3}}`)
		exits(t, w.Run("delegate", theTask, "--backend", worker, "--reviewer", "none"), 3, "RESOURCE_LIMIT", "tool call 4")
	})
}

func forEachCommand(t *testing.T, commands []string, test func(t *testing.T, worker, command string)) {
	t.Helper()
	forEach(t, realCLIs, func(t *testing.T, worker string) {
		for _, command := range commands {
			t.Run(command, func(t *testing.T) { test(t, worker, command) })
		}
	})
}
