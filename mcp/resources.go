package mcp

import (
	"context"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/sessions"
)

const (
	sessionsURI  = "coagent8://sessions"
	resourceType = "application/json"
)

func (s *server) addResources(protocol *sdk.Server) {
	protocol.AddResource(&sdk.Resource{
		URI: sessionsURI, Name: "sessions", Description: "This workspace's latest sessions", MIMEType: resourceType,
	}, s.readResource)
	protocol.AddResourceTemplate(&sdk.ResourceTemplate{
		URITemplate: sessionsURI + "/{id}/history{?cursor}", Name: "history", Description: "A page of a session's redacted events", MIMEType: resourceType,
	}, s.readResource)
}

func (s *server) readResource(ctx context.Context, request *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	caller := execution.Caller{}
	if declared := request.ClientCapabilities(); declared != nil && declared.RootsV2 != nil {
		answer, answered := request.Params.InputResponses[inputKey]
		switch {
		case request.ProtocolVersion() < modernProtocol:
			caller.Root = func(ctx context.Context) string { return askRoot(ctx, request.Session) }
		case answered:
			caller.Root = func(context.Context) string { return firstRoot(answer) }
		default:
			return &sdk.ReadResourceResult{InputRequests: sdk.InputRequestMap{inputKey: new(sdk.ListRootsParams)}}, nil
		}
	}
	address, err := url.Parse(request.Params.URI)
	if err != nil {
		return nil, sdk.ResourceNotFoundError(request.Params.URI)
	}
	page := execution.SessionRequest{Cursor: address.Query().Get("cursor"), Limit: sessions.MaxPageEvents}
	var outcome *result.Result
	if handle, ok := strings.CutSuffix(strings.TrimPrefix(address.Path, "/"), "/history"); ok {
		page.Handle = handle
		outcome = s.engine.SessionHistory(ctx, caller, page)
	} else {
		outcome = s.engine.ListSessions(ctx, caller, page)
	}
	if outcome.Error != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: outcome.Error.Error()}
	}
	return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{
		{URI: request.Params.URI, MIMEType: resourceType, Text: outcome.JSON()},
	}}, nil
}
