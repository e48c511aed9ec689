//go:build live

package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestLiveChosenModelAndEffortReachTheServer(t *testing.T) {
	t.Parallel()
	w := world.Live(t, realCLIs...)
	w.SetPrices(priceList{"gpt-other": 1})
	host, forms := answering(w, world.MCPOptions{}, once())
	for _, c := range [][3]string{{"codex", dearModel, "xhigh"}, {"claude", "sonnet", "low"}} {
		got := succeeds(t, host.Call("consult", args{"proposal": "q", "model": c[1], "reasoning_effort": c[2]}.String()))
		sent := lastModelCall(t, w)
		equal(t, "backend and effort", []string{sent[0], sent[2]}, []string{c[0], c[2]})
		contains(t, sent[1], c[1])
		contains(t, (<-forms).Message, `"`+sent[1]+`"`)
		contains(t, got.Line("CoAgent8: "), c[0]+" - "+sent[1]+" - ")
	}
	modelCalls(t, w, 2)
}

func TestLiveEachTurnReportsItsOwnUsage(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		w := world.Live(t, cli)
		say(w,
			reply{Text: "First.", Usage: &modelserver.Usage{Input: 1000, Cached: 400, Output: 100}},
			reply{Read: w.Repo + "/README.md", Usage: &modelserver.Usage{Input: 2000, Cached: 900, Output: 30}},
			reply{Text: "Second.", Usage: &modelserver.Usage{Input: 3000, Cached: 1900, Output: 7}})
		host := w.MCP(world.MCPOptions{})
		first := succeeds(t, host.Call("consult", `{"proposal":"q"}`), "Usage: 1000 input (400 cached) - 100 output tokens")
		succeeds(t, host.Call("consult", followUp(first.Handle(), "q")), "Usage: 5000 input (2800 cached) - 37 output tokens")
	})
}

func TestLiveRateLimitCoolsABackendForEveryProcess(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		coolsForOtherProcesses(t, world.Live(t, realCLIs...), cli, otherThan(cli), reply{UsageLimit: true})
	})
}

func TestLiveFinishedRequestsCountOnceHoweverATurnEnds(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		countsWhatFinished(t, func(t *testing.T) *world.World { return world.Live(t, cli) })
	})
}
