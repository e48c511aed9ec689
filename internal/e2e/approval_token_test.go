package e2e

import (
	"fmt"
	"testing"

	"coagent8/fixtures/world"
)

// round is the reply to one request of a modern call.
type round struct {
	ResultType, RequestState string
	IsError                  bool
	Content                  []struct{ Text string }
}

// sendRound plays a modern host by hand. Every request carries an approval, asked
// for or not.
func sendRound(t *testing.T, host *world.Client, arguments, token string) round {
	t.Helper()
	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"test-host","version":"1"},` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`
	host.SendLine(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+
		`{"name":"consult","arguments":%s,"requestState":%q,"inputResponses":{"input":%s},"_meta":%s}}`,
		arguments, token, world.JSON(once()), meta))
	response := host.Stray()
	if response.Error != nil {
		t.Fatalf("JSON-RPC error: %+v", *response.Error)
	}
	return decode[round](t, string(response.Result))
}

func openForm(t *testing.T, host *world.Client) (token string) {
	t.Helper()
	asked := sendRound(t, host, dearCall, "")
	equal(t, "result type", asked.ResultType, "input_required")
	return asked.RequestState
}

func (r round) isRefused(t *testing.T) {
	t.Helper()
	fails(t, world.ToolResult{Text: r.Content[0].Text, IsError: r.IsError}, "POLICY_DENIED", "no open question")
}

func TestTokenWorksOnce(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	host := w.MCP(world.MCPOptions{Modern: true})
	token := openForm(t, host)
	modelCalls(t, w, 0)
	contains(t, sendRound(t, host, `{"model":"gpt-5.5", "proposal":"q"}`, token).Content[0].Text, "CoAgent8: codex - "+dearModel)
	sendRound(t, host, dearCall, token).isRefused(t)
	stillRefused(t, w, 1)
}

func TestTokenFitsOnlyItsOwnRequest(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	host := w.MCP(world.MCPOptions{Modern: true})
	token := openForm(t, host)
	sendRound(t, host, dearCall, "made-up").isRefused(t)
	sendRound(t, w.MCP(world.MCPOptions{Modern: true}), dearCall, token).isRefused(t)
	sendRound(t, host, `{"proposal":"something else","model":"gpt-5.5"}`, token).isRefused(t)
	sendRound(t, host, dearCall, token).isRefused(t)
	stillRefused(t, w, 0)
}

func TestAnswerThatNobodyAskedForIsIgnored(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		host, forms := answering(w, era, world.FormAnswer{Action: "decline"})
		// The id is the one that the server would give its first form.
		host.SendLine(`{"jsonrpc":"2.0","id":1,"result":` + world.JSON(always()) + `}`)
		got := host.Request("tools/call", `{"name":"consult","arguments":`+dearCall+`,"inputResponses":{"input":`+world.JSON(always())+`}}`)
		contains(t, string(got.Result), "POLICY_DENIED")
		equal(t, "forms", len(forms), 1)
		if !host.Call("consult", args{"proposal": "q", "model": dearModel, "approve": true}.String()).IsError {
			t.Fatal("an argument approved the model")
		}
		stillRefused(t, w, 0)
	})
}

func TestApproveNeedsATerminal(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.RunWith("always\n", "consult", "--model", dearModel, "q"), 3, "Error [POLICY_DENIED]")
	exits(t, w.RunWith("always\n", "approve"), 3, "Error [POLICY_DENIED]", "terminal")
	stillRefused(t, w, 0)
}
