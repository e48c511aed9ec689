package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

// exchange is one tool call, from its first request to its result. A classic
// host is asked questions in the middle of its request. A modern one gets an
// input_required result and sends the request again, so the call runs on a
// goroutine of its own, and is parked in between.
type exchange struct {
	server *server
	first  *sdk.CallToolRequest
	cancel context.CancelFunc

	progress  *progress
	questions chan *question
	finished  chan *result.Result
	// returned is closed once the call has a result. A script may work on, but can ask no more.
	returned chan struct{}
}

type question struct {
	of      *exchange
	token   string
	request sdk.InputRequest
	// answer is this question's alone, so that a late yes approves no other.
	answer chan sdk.InputResponse
}

const inputKey = "input"

func (s *server) handler(t *tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if request.Params.RequestState != "" {
			return s.resume(ctx, request), nil
		}
		arguments, err := t.normalize(request.Params.Arguments)
		if err != nil {
			return s.reply(result.Failure(err)), nil
		}
		callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		x := &exchange{
			server: s, first: request, cancel: cancel, progress: newProgress(),
			questions: make(chan *question), finished: make(chan *result.Result, 1), returned: make(chan struct{}),
		}
		go func() {
			defer cancel()
			defer close(x.returned)
			var outcome *result.Result
			err := func() (err error) {
				defer contract.Recover(&err)
				outcome, err = t.run(callCtx, s.engine, x.caller(), arguments)
				return err
			}()
			if err != nil {
				outcome = result.Failure(err)
			}
			x.finished <- outcome
		}()
		return x.attend(ctx, request), nil
	}
}

// resume takes an answer only under a token that we issued for this very call,
// and only once.
func (s *server) resume(ctx context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
	if parked, ok := s.parked.LoadAndDelete(request.Params.RequestState); ok {
		asked := parked.(*question)
		x := asked.of
		if request.Params.Name == x.first.Params.Name && bytes.Equal(canonical(request.Params.Arguments), canonical(x.first.Params.Arguments)) {
			asked.answer <- request.Params.InputResponses[inputKey]
			return x.attend(ctx, request)
		}
		x.cancel()
	}
	return s.reply(result.Failure(contract.Errorf(contract.PolicyDenied,
		"This answer belongs to no open question: it is late, used already, or for another call. Nothing was run. Make the call again; if its form fails, the user can run `coagent8 approve`.")))
}

// attend serves one request, until the call ends or has a question.
func (x *exchange) attend(ctx context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
	defer context.AfterFunc(ctx, x.cancel)()
	defer x.progress.relay(ctx, request)()
	select {
	case outcome := <-x.finished:
		return x.server.reply(outcome)
	case asked := <-x.questions:
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{inputKey: asked.request}, RequestState: asked.token}
	}
}

// reply has no structured content: given both, hosts drop the text.
func (s *server) reply(outcome *result.Result) *sdk.CallToolResult {
	// A line after an answer that is one JSON object would spoil it.
	if outcome.Backend != "" || !json.Valid([]byte(outcome.Answer)) {
		outcome.Pending = append(s.engine.Pending(), outcome.Pending...)
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: outcome.Page()}}, IsError: outcome.Error != nil}
}

func (x *exchange) caller() execution.Caller {
	caller := execution.Caller{Root: x.root, Progress: x.progress.set, ReadOnly: declaresReadOnly(x.first.Params.Meta)}
	if client := x.first.ClientInfo(); client != nil {
		caller.Client = client.Name
	}
	if x.showsForms() {
		caller.Ask = x.ask
	}
	caller.MaxWait = *cmp.Or(x.server.maxWait, new(x.server.engine.HostPatience(caller.Client)))
	return caller
}

func (x *exchange) modern() bool { return x.first.ProtocolVersion() >= modernProtocol }

func (x *exchange) capabilities() *sdk.ClientCapabilities {
	if declared := x.first.ClientCapabilities(); declared != nil {
		return declared
	}
	return new(sdk.ClientCapabilities)
}

var errUnanswered = errors.New("the host did not answer")

// park asks a modern host. If it does not come back, nobody is left to take the
// result, so the whole call is cancelled.
func (x *exchange) park(ctx context.Context, request sdk.InputRequest, patience time.Duration) (sdk.InputResponse, error) {
	asked := x.newQuestion(request)
	defer x.server.parked.Delete(asked.token)
	answer, err := asked.put(ctx, patience)
	if err != nil {
		x.cancel()
	}
	return answer, err
}

// parkPart asks for one of a script's calls, which may end while the script goes on. The host
// then still has the form open, and its token is its only way back to the script's result.
func (x *exchange) parkPart(ctx context.Context, request sdk.InputRequest, patience time.Duration) (sdk.InputResponse, error) {
	asked := x.newQuestion(request)
	go func() {
		<-x.returned
		time.AfterFunc(patience, func() { x.server.parked.Delete(asked.token) })
	}()
	return asked.put(ctx, patience)
}

func (x *exchange) newQuestion(request sdk.InputRequest) *question {
	asked := &question{of: x, token: rand.Text(), request: request, answer: make(chan sdk.InputResponse, 1)}
	x.server.parked.Store(asked.token, asked)
	return asked
}

func (q *question) put(ctx context.Context, patience time.Duration) (sdk.InputResponse, error) {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	select {
	case q.of.questions <- q:
		select {
		case answer := <-q.answer:
			return answer, nil
		case <-ctx.Done():
		}
	case <-q.of.returned:
	case <-ctx.Done():
	}
	return nil, errUnanswered
}
