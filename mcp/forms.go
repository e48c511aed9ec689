package mcp

import (
	"context"
	"encoding/json"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/models"
)

// leastFormWait leaves a person time to read, however short --max-wait is.
const leastFormWait = 45 * time.Second

type formSchema struct {
	Type       string     `json:"type"`
	Properties formFields `json:"properties"`
	Required   []string   `json:"required"`
}

type formFields struct {
	Approve  checkbox  `json:"approve"`
	Remember *checkbox `json:"remember,omitempty"`
}

// checkbox starts unticked, so a host that accepts forms unseen approves nothing.
type checkbox struct {
	Type    string `json:"type"`
	Title   string `json:"title"`
	Default bool   `json:"default"`
}

func (x *exchange) showsForms() bool {
	declared := x.capabilities().Elicitation
	return declared != nil && (declared.Form != nil || declared.URL == nil)
}

// ask puts a question to the user as a form.
func (x *exchange) ask(ctx context.Context, question execution.Question) execution.Answer {
	schema := formSchema{Type: "object", Properties: formFields{Approve: checkbox{Type: "boolean", Title: "Approve"}}, Required: []string{"approve"}}
	if question.Rememberable {
		schema.Properties.Remember = &checkbox{Type: "boolean", Title: "Do not ask again"}
	}
	form := &sdk.ElicitParams{Mode: "form", Message: question.Text, RequestedSchema: encode(schema)}
	// A form that fails is a form without an answer.
	var filled *sdk.ElicitResult
	if x.modern() {
		park := x.park
		if x.first.Params.Name == scriptName {
			park = x.parkPart
		}
		answer, _ := park(ctx, form, models.GrantLife)
		filled, _ = answer.(*sdk.ElicitResult)
	} else {
		// The request stays open meanwhile, and a host may give up on it in silence.
		if patience := x.caller().MaxWait; patience > 0 {
			var stop context.CancelFunc
			ctx, stop = context.WithTimeout(ctx, max(patience, leastFormWait))
			defer stop()
		}
		filled, _ = x.first.Session.Elicit(ctx, form)
	}
	// The SDK does not hold a modern host's answer against the schema.
	var fields struct {
		Approve  bool `json:"approve"`
		Remember bool `json:"remember"`
	}
	switch {
	case filled == nil || filled.Action != "accept" || json.Unmarshal(encode(filled.Content), &fields) != nil:
		return execution.Unanswered
	case !fields.Approve:
		return execution.No
	case fields.Remember && question.Rememberable:
		return execution.Always
	}
	return execution.Once
}
