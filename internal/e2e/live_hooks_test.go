//go:build live && !windows

package e2e

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"coagent8/fixtures/world"
)

// trustInCodex stores what a user's yes in /hooks stores, for the one hook that Codex lists.
func trustInCodex(t *testing.T, w *world.World) {
	t.Helper()
	file := filepath.Join(w.Home, ".codex", "config.toml")
	w.Write(file, w.Read(file)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", w.Repo))
	server := exec.CommandContext(t.Context(), w.Path("codex"), "app-server")
	server.Dir, server.Env = w.Repo, w.Env
	in, err := server.StdinPipe()
	must(t, err)
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	defer func() { _, _ = in.Close(), server.Wait() }()
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(in, args{"id": 2, "method": "hooks/list", "params": args{"cwds": []string{w.Repo}}})
	lines := bufio.NewScanner(out)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), `{"id":2`) {
	}
	listed := regexp.MustCompile(`"key":("[^"]+").*"currentHash":("[^"]+"),"trustStatus":"untrusted"`).FindStringSubmatch(lines.Text())
	if listed == nil {
		t.Fatalf("Codex lists no hook that waits for trust: %s", lines.Text())
	}
	w.Write(file, w.Read(file)+fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %s\n", listed[1], listed[2]))
}

func TestLiveStopGate(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := withChange(world.Live(t, realCLIs...))
		installHooks(t, w, "stop", "--clients="+host)
		line := []string{"-p", "Work.", "--output-format=stream-json", "--verbose"}
		if host == "codex" {
			trustInCodex(t, w)
			line = []string{"exec", "Work."}
		}
		chat := func(verdict reply) (output string, turns, reviews int32, handed int) {
			var turn, review atomic.Int32
			var transcript atomic.Value
			w.Model.Script(func(r request) reply {
				if r.CLI != host {
					review.Add(1)
					return verdict
				}
				turn.Add(1)
				transcript.Store(r.Transcript)
				return reply{Text: "It is done."}
			})
			got := w.RunCLI(host, line...)
			exits(t, got, 0, "It is done.")
			if host == "codex" { // With no screen, it shows no hook's warning.
				got = w.Run("hooks", "status")
			}
			return got.Stdout, turn.Load(), review.Load(), strings.Count(transcript.Load().(string), "The limit is off by one.")
		}

		output, turns, reviews, handed := chat(reply{Text: answerWithFinding("P2", "app.txt", 1)})
		equal(t, "the agent's turns", turns, 4)
		equal(t, "reviews of an unchanged tree", reviews, 1)
		equal(t, "the finding was handed over each time", handed >= 3, true)
		contains(t, output, "sent the agent back 3 times")

		w.Write("app.txt", "limit = 12\n")
		output, turns, _, _ = chat(reply{UsageLimit: true})
		equal(t, "the agent's turns", turns, 1)
		contains(t, output, "RATE_LIMITED")
	})
}
