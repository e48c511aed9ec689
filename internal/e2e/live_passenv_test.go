//go:build live

package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestLiveAKeyHelperThatLostItsSecretIsToldOfPassEnv(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "claude")
	w.Configure("claude", modelserver.StandIn{SignedOut: true})
	w.Write(w.Home+"/.claude/settings.json", `{"apiKeyHelper":"test -n \"$VAULT_TOKEN\" && echo made-up-from-the-vault"}`)
	w.Setenv("VAULT_TOKEN", "made-up")
	w.Model.Script(func(asked request) reply {
		if asked.Credential != "made-up-from-the-vault" {
			return reply{Status: 401}
		}
		return reply{Text: "Yes."}
	})
	host := w.MCP(world.MCPOptions{})
	const question = `{"proposal":"Retry?","backend":"claude"}`
	lacks(t, fails(t, host.Call("consult", question), "AUTH_REQUIRED", "VAULT_TOKEN", "backends.claude.passEnv").Text, "auth login")
	configure(w, `{"backends":{"claude":{"passEnv":["VAULT_TOKEN"]}}}`)
	succeeds(t, host.Call("consult", question), "Yes.")
}

func TestLivePassEnvChoosesAKeyOverASubscription(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "claude")
	w.Configure("claude", modelserver.StandIn{Subscription: true})
	w.Setenv("ANTHROPIC_API_KEY", "made-up-chosen")
	host := w.MCP(world.MCPOptions{})
	for i, passed := range []string{``, `"ANTHROPIC_API_KEY"`} {
		configure(w, `{"backends":{"claude":{"passEnv":[`+passed+`]}}}`)
		succeeds(t, host.Call("consult", `{"proposal":"Retry?"}`))
		equal(t, "the key was used", modelCalls(t, w, i+1)[i].Credential == "made-up-chosen", passed != "")
	}
}
