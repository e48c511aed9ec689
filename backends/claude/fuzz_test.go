package claude

import (
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

func FuzzStream(f *testing.F) {
	for _, lines := range [][]string{
		{startLine, says("one "), limitLine, startLine, says("two"), succeeds("two")},
		{deniedLine, `{"type":"stream_event","event":{"type":"content_block_delta","delta":{"type":"text_delta","text":"a"}}}`, succeeds("a")},
		{`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","utilization":0.5,"resetsAt":300}}`},
		{`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"file_path":"/w/a"}}]}}`},
		{`{"type":"result","subtype":"success","structured_output":{"ok":true},"usage":{"input_tokens":1}}`},
		fails("rate_limit", `,"api_error_status":429`)[1:],
	} {
		f.Add(initLine+"\n"+strings.Join(lines, "\n"), false)
		f.Add(initLine+"\n"+strings.Join(lines, "\n"), true)
	}
	f.Fuzz(func(t *testing.T, output string, structured bool) {
		turn := backends.Turn{Dir: "/w"}
		if structured {
			turn.Schema = []byte(`{}`)
		}
		p := newProgress(turn, readOnly())
		for line := range strings.Lines(output) {
			_, _ = decode(wire.Line{Data: []byte(line), Cut: true})
			e, err := decode(wire.Line{Data: []byte(line)})
			if err == nil {
				err = p.observe(e)
			}
			if err != nil && !contract.IsCoded(err) {
				t.Fatalf("an error without a code: %v", err)
			}
			if err == nil && p.ended && (!p.confirmed || strings.TrimSpace(p.reply.Answer) == "") {
				t.Fatalf("success with the answer %q, confirmed: %v", p.reply.Answer, p.confirmed)
			}
			if err != nil || p.ended {
				return
			}
		}
	})
}
