package claude

import (
	"testing"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func TestStructuredOutcomes(t *testing.T) {
	t.Parallel()
	const (
		offers  = `{"type":"system","subtype":"init","session_id":"S","tools":["Read","StructuredOutput"],"mcp_servers":[],"permissionMode":"dontAsk"}`
		success = `{"type":"result","subtype":"success","stop_reason":"tool_use",`
		givenUp = `{"type":"result","subtype":"error_max_structured_output_retries","is_error":true}`
	)
	tries := func(input string) string {
		return `{"type":"assistant","message":{"id":"a","content":[{"type":"tool_use","name":"StructuredOutput","input":` + input + `}]}}`
	}
	for name, c := range map[string]struct {
		lines  []string
		answer string
		code   contract.Code
	}{
		"no text":      {lines: []string{offers, success + `"result":"","structured_output":{"a":1}}`}, answer: `{"a":1}`},
		"closing talk": {lines: []string{offers, says("Done."), success + `"result":"Done.","structured_output":{"a":1}}`}, answer: `{"a":1}`},
		"null":         {lines: []string{offers, says("Fine."), success + `"result":"Fine.","structured_output":null}`}, answer: "Fine."},
		"all rejected": {lines: []string{offers, tries(`{"a":1}`), tries(`{"path":2}`), givenUp}, answer: `{"path":2}`},
		"no attempt":   {lines: []string{offers, givenUp}, code: contract.ProcessError},
		"nothing":      {lines: []string{offers, succeeds("")}, code: contract.ProtocolError},
		"failed":       {lines: fails("rate_limit", `,"structured_output":{"a":1}`), code: contract.RateLimited},
		"no profile":   {lines: []string{success + `"structured_output":{"a":1}}`}, code: contract.SandboxUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reply, err := replay(t, backends.Turn{Schema: []byte(`{}`)}, c.lines...)
			if c.code != "" {
				wantCode(t, err, c.code)
			} else if err != nil || reply.Answer != c.answer {
				t.Errorf("got %q and %v, want %q", reply.Answer, err, c.answer)
			}
		})
	}

	// Only a schema makes the tool part of the profile.
	_, err := replay(t, backends.Turn{}, offers)
	wantCode(t, err, contract.SandboxUnavailable)
}
