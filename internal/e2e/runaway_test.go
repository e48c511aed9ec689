//go:build !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

// hog takes 4 MiB at each step, and ends by itself at 400 MiB.
const hog = `awk 'BEGIN { s = "x"; for (i = 0; i < 22; i++) s = s s; for (i = 0; i < 100; i++) { a[i] = s i; system("sleep 0.01") } }'`

func TestEveryAdapterStopsARepeatedCall(t *testing.T) {
	forEach(t, []string{"codex", "claude", "agy", "gemini"}, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		w.Model.Script(func(r request) reply {
			if len(r.ToolResults) == 40 {
				return reply{Text: "Nothing stopped me."}
			}
			return reply{Text: "Once more.", Read: "missing.txt"}
		})
		exits(t, w.Run("consult", "Why?", "--backend", cli), 3, "RESOURCE_LIMIT", "12 times", "missing.txt", "Once more.")
	})
}

func TestATurnAtItsCapKeepsItsPatch(t *testing.T) {
	caps := map[string]int{"toolCalls": 1, "memoryMiB": 100}
	forEach(t, []string{"toolCalls", "memoryMiB"}, func(t *testing.T, key string) {
		w := appWorld(t)
		configure(w, args{"limits": args{key: caps[key]}, "routing": args{"failover": true}}.String())
		w.Model.Script(func(r request) reply {
			return []reply{{Text: "I will begin.", Shell: setLimit("10")}, {Shell: hog}, {Text: workerClaim}}[len(r.ToolResults)]
		})
		exits(t, w.Run("delegate", theTask), 3, "RESOURCE_LIMIT", "limits."+key, "app.txt", "I will begin.")
	})
}

func TestARiskyCommandIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	got := appWorld(t).MCP(world.MCPOptions{}).Call("delegate", args{"task": theTask, "checks": []string{"rm -f ../nothing"}}.String())
	contains(t, got.Text, "POLICY_DENIED", "asked each time, because it deletes outside its folder")
}

func TestACheckAtItsMemoryCapFailsAndIsNotRunOnTheBase(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	configure(w, `{"limits": {"memoryMiB": 100}}`)
	works(w, setLimit("10"))
	got := exits(t, w.Run("delegate", theTask, "--max-rounds", "0", "--check", hog), 1, "checks_failed")
	contains(t, got, "RESOURCE_LIMIT", "cap of 100 MiB, with a peak of", "limits.memoryMiB")
	lacks(t, got, "fails without the change")
}
