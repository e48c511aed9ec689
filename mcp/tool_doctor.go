package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/doctor"
	"coagent8/execution/result"
)

type doctorArguments struct {
	Backend string `json:"backend"`
	Scope   string `json:"scope"`
	Detail  string `json:"detail"`
}

func doctorTool() *tool {
	return &tool{
		name:        "doctor",
		description: "List models with prices and approval rules (default), or diagnose install, sign-in, quota and settings (health). Calls no model.",
		annotations: sdk.ToolAnnotations{ReadOnlyHint: true},
		properties:  map[string]property{"backend": stringOf(""), "scope": oneOf("models", "health"), "detail": oneOf("summary", "full")},
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a doctorArguments) *result.Result {
			request := execution.DoctorRequest{Backend: a.Backend, Form: doctor.Summary}
			if a.Detail == "full" {
				request.Form = doctor.Full
			}
			if a.Scope == "health" {
				return engine.Health(ctx, caller, request)
			}
			return engine.Models(ctx, caller, request)
		}),
	}
}

type issueArguments struct {
	ErrorMessage  string `json:"error_message"`
	Context       string `json:"context"`
	IncludeDoctor *bool  `json:"include_doctor"`
}

func issueTool() *tool {
	return &tool{
		name:        "issue",
		description: "Draft a redacted bug report on coagent8 itself. Sends nothing.",
		annotations: sdk.ToolAnnotations{ReadOnlyHint: true},
		properties:  map[string]property{"error_message": stringOf(""), "context": stringOf(""), "include_doctor": booleanOf("Default true")},
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a issueArguments) *result.Result {
			return engine.Issue(ctx, caller, execution.IssueRequest{
				ErrorMessage: a.ErrorMessage, Context: a.Context, IncludeDoctor: a.IncludeDoctor == nil || *a.IncludeDoctor,
			})
		}),
	}
}
