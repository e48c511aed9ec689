package acp

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

func FuzzStream(f *testing.F) {
	update := func(fields string) string {
		return `{"method":"session/update","params":{"sessionId":"S","update":{"sessionUpdate":` + fields + "}}}\n"
	}
	f.Add(update(`"agent_message_chunk","messageId":"a","content":{"type":"text","text":"one"},"_meta":{"reset":true}`))
	f.Add(update(`"agent_thought_chunk","content":{"type":"text","text":"[Retry 1]"}`))
	f.Add(update(`"tool_call","toolCallId":"c","kind":"edit","title":"t","locations":[{"path":"/w/a"}]`) +
		update(`"tool_call_update","toolCallId":"c","status":"completed","content":[{"type":"diff","path":"/w/a","newText":"b"}]`))
	f.Add(`{"id":1,"method":"session/request_permission","params":{"sessionId":"S","toolCall":{"toolCallId":"c","kind":"execute",` +
		`"rawInput":{"command":"ls"}},"options":[{"optionId":"y","name":"y","kind":"allow_once"}]}}`)
	f.Add(`{"id":1,"result":{"stopReason":"end_turn","usage":{"inputTokens":1,"outputTokens":2,"totalTokens":3}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		p := newProgress(backends.Turn{Dir: t.Name(), Emit: func(contract.Event) {}}, "S")
		for line := range strings.Lines(output) {
			headOf([]byte(line))
			var m message
			_ = json.Unmarshal([]byte(line), &m)
			if err := p.update(wire.Line{Data: []byte(line)}, m.Params); err != nil && !contract.IsCoded(err) {
				t.Fatalf("an error without a code: %v", err)
			}
			var request sdk.RequestPermissionRequest
			if m.ID != nil && json.Unmarshal(m.Params, &request) == nil && p.permit(request) {
				if kind, _ := request.ToolCall.Kind.Value(); kind == sdk.ToolKindEdit || kind == sdk.ToolKindExecute {
					t.Fatalf("a read-only turn permitted %s", line)
				}
			}
			var response promptResponse
			if json.Unmarshal(m.Result, &response) == nil {
				(&client{progress: newProgress(backends.Turn{}, "S")}).count(response, new(backends.Reply))
			}
		}
	})
}
