package mcp

import (
	"bytes"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// answerAll reads the input to its end, and then replies to each call that was passed on.
func answerAll(t *testing.T, input string) (*transport, *bytes.Buffer) {
	t.Helper()
	var out bytes.Buffer
	link := newTransport(t.Context(), strings.NewReader(input), &out, func() {})
	var calls []jsonrpc.ID
	for link.ended.Err() == nil {
		select {
		case message := <-link.messages:
			if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
				calls = append(calls, request.ID)
			}
		case <-link.ended.Done():
		}
	}
	for _, id := range calls {
		if err := link.Write(t.Context(), &jsonrpc.Response{ID: id, Result: []byte(`{}`)}); err != nil {
			t.Fatal(err)
		}
	}
	return link, &out
}

func TestCancelledRequestsGetNoReply(t *testing.T) {
	t.Parallel()
	call := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }
	cancel := func(id string) string {
		return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
	}
	reply := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"result":{}}` }
	both := "[" + call("1") + "," + call("2") + "]"
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a number":             {[]string{call("1"), call("2"), cancel("1")}, reply("2")},
		"a string":             {[]string{call(`"1"`), call("1"), cancel(`"1"`)}, reply("1")},
		"before its request":   {[]string{cancel("1"), call("1")}, reply("1")},
		"no id":                {[]string{call("0"), cancel("null"), cancel("{}")}, reply("0")},
		"the first of a batch": {[]string{both, cancel("1")}, "[" + reply("2") + "]"},
		"the last of a batch":  {[]string{both, cancel("2")}, "[" + reply("1") + "]"},
		"a whole batch":        {[]string{both, "[" + cancel("1") + "," + cancel("2") + "]"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link, out := answerAll(t, strings.Join(c.lines, "\n"))
			if got := strings.TrimSuffix(out.String(), "\n"); got != c.want || link.unanswered() > 0 {
				t.Errorf("wrote %q, want %q; %d requests are still held", got, c.want, link.unanswered())
			}
		})
	}
}
