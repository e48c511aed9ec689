package acp

import (
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestATurnIsNotRunWithOtherSettingsThanItNeeds(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	for _, c := range []struct {
		agent modelserver.StandIn
		turn  backends.Turn
		code  contract.Code
		named string
	}{
		{modelserver.StandIn{IgnoreOption: "model"}, backends.Turn{Model: "small"}, contract.ModelUnavailable, "large"},
		{modelserver.StandIn{IgnoreOption: "effort"}, backends.Turn{Effort: "high"}, contract.ModelUnavailable, "medium"},
		{modelserver.StandIn{IgnoreOption: "mode"}, backends.Turn{}, contract.SandboxUnavailable, "default"},
		{modelserver.StandIn{Modes: "yolo careful"}, backends.Turn{}, contract.SandboxUnavailable, "yolo"},
		{modelserver.StandIn{Modes: "bypassPermissions"}, backends.Turn{}, contract.SandboxUnavailable, "bypassPermissions"},
		{modelserver.StandIn{Modes: "full-access read-only"}, backends.Turn{Write: true}, contract.SandboxUnavailable, "full-access"},
	} {
		w.Configure("acp-agent", c.agent)
		_, err := run(t, w, "acp-agent", c.turn, reply{Text: "Yes."})
		if !contract.HasCode(err, c.code) || !strings.Contains(err.Error(), c.named) || len(w.Model.Requests()) > 0 {
			t.Errorf("%+v: got %v after %d model calls", c.agent, err, len(w.Model.Requests()))
		}
	}
}

func TestOnlyAConversationThatIsGoneEndsTheSession(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	for said, code := range map[string]contract.Code{
		"database is locked":               contract.ProcessError,
		"session helper not found":         contract.ProcessError,
		"Session not found: 7b1e":          contract.SessionInvalid,
		"session ses_7b1e does not exist":  contract.SessionInvalid,
		"No previous sessions found here.": contract.SessionInvalid,
	} {
		w.Configure("acp-agent", modelserver.StandIn{LoadError: said})
		if _, err := run(t, w, "acp-agent", backends.Turn{Resume: "7b1e"}, reply{Text: "Yes."}); !contract.HasCode(err, code) {
			t.Errorf("%s: got %v, want %s", said, err, code)
		}
	}
}
