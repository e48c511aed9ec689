//go:build live

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestLiveDoctorCallsNoModel(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		w := world.Live(t, cli)
		health := exits(t, w.Run("doctor", "--backend", cli, "--json"), 0)
		found := decode[diagnosis](t, health).Backends[0]
		if found.Version == "" || found.Path == "" || found.Billing == "" || found.ReadOnly != "enforced" {
			t.Errorf("facts are missing from:\n%s", health)
		}
		t.Log(succeeds(t, w.MCP(world.MCPOptions{}).Call("doctor", `{}`), cli+": ready.", "(default)").Text)
		exits(t, w.Run("issue"), 0, "Ready: "+cli)
		modelCalls(t, w, 0)
		equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
	})
}
