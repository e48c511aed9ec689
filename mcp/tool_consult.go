package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
)

type consultArguments struct {
	commonArguments
	Proposal     string   `json:"proposal"`
	TaskType     string   `json:"task_type"`
	ContextFiles []string `json:"context_files"`
	Panel        []string `json:"panel"`
	From         string   `json:"from"`
	Questions    []string `json:"specific_questions"`
	// Schema is for scripts alone.
	Schema json.RawMessage `json:"schema"`
}

func consultTool() *tool {
	return &tool{
		name:        "consult",
		description: "Get a second opinion from another agent on a design, bug or plan. It only reads the repository, and cannot see this chat.",
		annotations: sdk.ToolAnnotations{ReadOnlyHint: true},
		required:    []string{"proposal"},
		properties: withCommon(execution.MaxTimeout, map[string]property{
			"proposal":           stringOf("The question, with all the context it needs"),
			"task_type":          oneOf(execution.TaskTypes()...),
			"context_files":      listOf("Paths to read first"),
			"specific_questions": listOf(""),
			"from":               stringOf("A handle to start from"),
			"panel":              listOf(panelDescription),
		}),
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a consultArguments) *result.Result {
			return engine.Consult(ctx, caller, execution.ConsultRequest{
				Common: a.common(), Panel: splitPanel(a.Panel), From: a.From, Schema: a.Schema,
				Proposal: a.Proposal, TaskType: a.TaskType, ContextFiles: a.ContextFiles, Questions: a.Questions,
			})
		}),
	}
}
