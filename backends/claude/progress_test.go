package claude

import (
	"slices"
	"strings"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

const (
	initLine   = `{"type":"system","subtype":"init","session_id":"S","tools":["Glob","Read"],"mcp_servers":[],"model":"m","permissionMode":"dontAsk"}`
	startLine  = `{"type":"stream_event","event":{"type":"message_start"}}`
	limitLine  = `{"type":"stream_event","event":{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}}`
	deniedLine = `{"type":"system","subtype":"api_retry","error_status":401,"retry_delay_ms":584.2}`
)

func says(words string) string {
	return `{"type":"assistant","message":{"id":"a","model":"m","content":[{"type":"text","text":"` + words + `"}]}}`
}

func succeeds(words string) string {
	return `{"type":"result","subtype":"success","is_error":false,"api_error_status":null,"result":"` + words + `"}`
}

func fails(kind, fields string) []string {
	return []string{
		initLine,
		`{"type":"assistant","error":"` + kind + `","message":{"model":"<synthetic>","content":[{"type":"text","text":"x"}]}}`,
		`{"type":"result","subtype":"success","is_error":true,"result":"x"` + fields + `}`,
	}
}

func replay(t *testing.T, turn backends.Turn, lines ...string) (backends.Reply, error) {
	t.Helper()
	p := newProgress(turn, readOnly())
	for _, line := range lines {
		e, err := decode(wire.Line{Data: []byte(line)})
		if err == nil {
			err = p.observe(e)
		}
		if err != nil || p.ended {
			return p.reply, err
		}
	}
	t.Fatal("the turn did not end")
	return backends.Reply{}, nil
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string][]string{
		"continued past the output limit": {startLine, says("one "), limitLine, startLine, says("two"), succeeds("two")},
		"after a request that broke off":  {startLine, says("lost"), startLine, says("one two"), succeeds("one two")},
		"after one refreshed login":       {deniedLine, says("one two"), succeeds("one two")},
		"only in the result":              {succeeds("one two")},
		"after a result nobody asked for": {`{"type":"result","subtype":"success","result":"no","user_message_uuid":"other"}`, succeeds("one two")},
		"after a field of another type":   {`{"type":"system","subtype":"news","message":"text","error":{}}`, succeeds("one two")},
	} {
		reply, err := replay(t, backends.Turn{}, append([]string{initLine}, lines...)...)
		if err != nil || reply.Answer != "one two" {
			t.Errorf("%s: got %q, %v", name, reply.Answer, err)
		}
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	altered := func(from, to string) []string { return []string{strings.Replace(initLine, from, to, 1)} }
	for _, c := range []struct {
		want  contract.Code
		lines []string
	}{
		{contract.AuthRequired, fails("cloud_credential_error", "")},
		{contract.AuthRequired, fails("account_on_hold", "")},
		{contract.AuthRequired, fails("verification_required", "")},
		{contract.SandboxUnavailable, altered(`"Glob"`, `"Bash"`)},
		{contract.SandboxUnavailable, altered(`[]`, `[{"name":"extra"}]`)},
		{contract.SandboxUnavailable, altered(`dontAsk`, `acceptEdits`)},
		{contract.SandboxUnavailable, altered(`"tools"`, `"renamed"`)},
		{contract.SandboxUnavailable, []string{says("early")}},
		{contract.SandboxUnavailable, []string{succeeds("early")}},
		{contract.AuthRequired, []string{initLine, deniedLine, deniedLine}},
		{contract.AuthRequired, fails("authentication_failed", "")},
		{contract.AuthRequired, fails("billing_error", `,"api_error_status":400`)},
		{contract.InputLimit, fails("invalid_request", `,"terminal_reason":"prompt_too_long"`)},
		{contract.BufferLimit, fails("max_output_tokens", "")},
		{contract.ProcessError, fails("server_error", `,"api_error_status":529`)},
		{contract.ProcessError, []string{initLine, `{"type":"result","subtype":"success","result":"half","stop_reason":"refusal"}`}},
		{contract.ProtocolError, []string{initLine, says("Let me look."), succeeds("")}},
	} {
		if _, err := replay(t, backends.Turn{}, c.lines...); !contract.HasCode(err, c.want) {
			t.Errorf("got %v, want %s from %s", err, c.want, c.lines)
		}
	}
}

func TestAnotherConversationIsNotAResume(t *testing.T) {
	t.Parallel()
	_, err := replay(t, backends.Turn{Resume: newUUID()}, initLine)
	wantCode(t, err, contract.SessionInvalid)
}

func TestQuotaIsTheTightestWindow(t *testing.T) {
	t.Parallel()
	reply, err := replay(t, backends.Turn{}, initLine, `{"type":"rate_limit_event","rate_limit_info":{"status":"allowed",`+
		`"utilization":0.25,"resetsAt":100,"unifiedWindows":{"seven_day":{"utilization":0.5,"resetsAt":200}}}}`, succeeds("ok"))
	if err != nil || reply.Quota == nil || reply.Quota.Remaining != 0.5 || reply.Quota.ResetAt.Unix() != 200 {
		t.Errorf("got %+v, %v", reply.Quota, err)
	}
}

func TestUsageLimitSaysWhenItEnds(t *testing.T) {
	t.Parallel()
	rejected := `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":300}}`
	reply, err := replay(t, backends.Turn{}, slices.Insert(fails("rate_limit", ""), 1, rejected)...)
	wantCode(t, err, contract.RateLimited)
	if at := contract.AsError(err).ResetAt; !at.Equal(time.Unix(300, 0)) || reply.Quota == nil || reply.Quota.Remaining != 0 {
		t.Errorf("ResetAt = %v and Quota = %+v", at, reply.Quota)
	}
}

func TestOnlyANeededCutLineIsAnError(t *testing.T) {
	t.Parallel()
	for head, needed := range map[string]bool{
		`{"type":"user","message":{"content":[{"type":"tool_result","content":"aaa`: false,
		`{"type":"assistant","message":{"content":[{"type":"text","text":"aaa`:      true,
		`{"duration_api_ms":22,"usage":{"type":"user"},"result":"aaa`:               true,
	} {
		if _, err := decode(wire.Line{Data: []byte(head), Cut: true}); contract.HasCode(err, contract.BufferLimit) != needed {
			t.Errorf("%s: got %v", head, err)
		}
	}
}
