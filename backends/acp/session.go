package acp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/internal/contract"
)

// session is the response to opening one, new or old.
type session struct {
	ID      sdk.SessionId             `json:"sessionId"`
	Modes   *sdk.SessionModeState     `json:"modes"`
	Options []sdk.SessionConfigOption `json:"configOptions"`
	Models  *struct {
		Available []struct {
			ID string `json:"modelId"`
		} `json:"availableModels"`
		Current string `json:"currentModelId"`
	} `json:"models"`
}

// A choice is one setting of a session. It has no values if the agent lacks it.
type choice struct {
	// option is empty for a setting that has a method of its own.
	option  sdk.SessionConfigId
	current string
	values  []string
}

func (s *session) option(category sdk.SessionConfigOptionCategory) (c choice) {
	for _, option := range s.Options {
		o := option.Select
		if o == nil || o.Category == nil || *o.Category != category {
			continue
		}
		var entries []sdk.SessionConfigSelectOption
		if o.Options.Ungrouped != nil {
			entries = *o.Options.Ungrouped
		} else if o.Options.Grouped != nil {
			for _, group := range *o.Options.Grouped {
				entries = append(entries, group.Options...)
			}
		}
		for _, entry := range entries {
			c.values = append(c.values, string(entry.Value))
		}
		c.option, c.current = o.Id, string(o.CurrentValue)
		break
	}
	return c
}

func (s *session) model() choice {
	c := s.option(sdk.SessionConfigOptionCategoryModel)
	if c.option == "" && s.Models != nil {
		c.current = s.Models.Current
		for _, model := range s.Models.Available {
			c.values = append(c.values, model.ID)
		}
	}
	return c
}

// plainModel drops the tag from an id, unless only that tells it from another, so
// that prices and the user's rules apply to it.
func (p profile) plainModel(model choice, id string) string {
	plain, _, _ := strings.Cut(id, "(")
	if !p.taggedModels || slices.ContainsFunc(model.values, func(other string) bool {
		return other != id && (other == plain || strings.HasPrefix(other, plain+"("))
	}) {
		return id
	}
	return plain
}

// ownModel undoes plainModel.
func (p profile) ownModel(model choice, id string) string {
	if at := slices.IndexFunc(model.values, func(own string) bool { return p.plainModel(model, own) == id }); at >= 0 {
		return model.values[at]
	}
	return id
}

func (s *session) effort() choice { return s.option(sdk.SessionConfigOptionCategoryThoughtLevel) }

func (s *session) mode() choice {
	c := s.option(sdk.SessionConfigOptionCategoryMode)
	if c.option == "" && s.Modes != nil {
		c.current = string(s.Modes.CurrentModeId)
		for _, mode := range s.Modes.AvailableModes {
			c.values = append(c.values, string(mode.Id))
		}
	}
	return c
}

func (c *client) newSession(ctx context.Context, dir string) (*session, error) {
	s := &session{}
	err := c.call(ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}}, s)
	if err == nil && s.ID == "" {
		err = contract.Errorf(contract.ProtocolError, "%s opened a session without naming it. Update it.", c.title())
	}
	return s, c.explain(err, "open a session")
}

func (c *client) oldSession(ctx context.Context, dir string, id sdk.SessionId) (*session, error) {
	s, can := &session{}, c.agent.AgentCapabilities
	var err error
	switch {
	case can.SessionCapabilities.Resume != nil: // It replays nothing.
		err = c.call(ctx, sdk.AgentMethodSessionResume, sdk.ResumeSessionRequest{SessionId: id, Cwd: dir}, s)
	case can.LoadSession:
		err = c.call(ctx, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}}, s)
	default:
		err = contract.Errorf(contract.SessionInvalid, "%s cannot continue a conversation. Start a new session, with all that it needs in the prompt.", c.title())
	}
	s.ID = id
	if conversationIsGone(err) || err != nil && c.records.lacks(ctx, string(id), dir) {
		return s, c.explainAs(err, contract.SessionInvalid, "find that conversation. Start a new session")
	}
	return s, c.explain(err, "load that conversation")
}
