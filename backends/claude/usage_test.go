package claude

import (
	"slices"
	"testing"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

func TestEachRequestIsReportedOnce(t *testing.T) {
	t.Parallel()
	const (
		opens   = `{"type":"stream_event","event":{"type":"message_start","message":{"id":"a","usage":{"input_tokens":100,"output_tokens":1}}}}`
		closes  = `{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":10}}}`
		whole   = `{"type":"assistant","message":{"id":"a","stop_reason":"end_turn","usage":{"input_tokens":100,"output_tokens":10}}}`
		another = `{"type":"assistant","message":{"id":"b","stop_reason":"end_turn","usage":{"input_tokens":100,"output_tokens":10}}}`
	)
	result := func(usage string) string { return `{"type":"result","usage":{` + usage + `}}` }
	for name, c := range map[string]struct {
		lines []string
		want  []int64
	}{
		"an open request":          {[]string{opens}, nil},
		"two, streamed":            {[]string{opens, closes, opens, closes}, []int64{110, 220}},
		"one that broke off":       {[]string{opens, opens, closes}, []int64{110}},
		"streamed and then whole":  {[]string{opens, closes, whole, whole}, []int64{110}},
		"two, not streamed":        {[]string{whole, another}, []int64{110, 220}},
		"a result that agrees":     {[]string{opens, closes, result(`"input_tokens":100,"output_tokens":10`)}, []int64{110}},
		"a result that knows more": {[]string{opens, closes, result(`"input_tokens":200,"output_tokens":10`)}, []int64{110, 210}},
		"a result of zero":         {[]string{opens, closes, result("")}, []int64{110}},
	} {
		var got []int64
		p := newProgress(backends.Turn{Spent: func(_ string, total contract.Usage) { got = append(got, total.Input+total.Output) }}, readOnly())
		for _, line := range c.lines {
			e, err := decode(wire.Line{Data: []byte(line)})
			if err != nil {
				t.Fatal(err)
			}
			p.meter(e)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got the totals %v, want %v", name, got, c.want)
		}
	}
}
