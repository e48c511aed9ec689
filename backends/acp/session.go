package acp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// methodSetModel has left the protocol, and so the SDK. Gemini CLI has no other
// way to choose a model.
const methodSetModel = "session/set_model"

type setModelRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	ModelID   string        `json:"modelId"`
}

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
	return s, c.explainAs(err, contract.SessionInvalid, "continue that conversation. Start a new session")
}

// configure runs on every turn, since a loaded session is back at the defaults.
// The model comes before the effort, because the efforts on offer depend on it.
func (c *client) configure(ctx context.Context, s *session, turn backends.Turn) error {
	if mode := s.mode(); strictestMode(mode, turn.Write) != mode.current {
		value := strictestMode(mode, turn.Write)
		err := c.set(ctx, s, mode, value, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: s.ID, ModeId: sdk.SessionModeId(value)})
		if err != nil {
			return c.explainAs(err, contract.SandboxUnavailable, "enter its mode "+value+", so the turn was not run. Check its settings")
		}
	}
	if model := s.model(); turn.Model != "" && turn.Model != model.current {
		if len(model.values) == 0 {
			return contract.Errorf(contract.ModelUnavailable,
				"%s offers no choice of model. Leave the model out, or put its own flag for one in backends.%s.acp.", c.title(), c.id)
		}
		if err := c.set(ctx, s, model, turn.Model, methodSetModel, setModelRequest{s.ID, turn.Model}); err != nil {
			return c.explainAs(err, contract.ModelUnavailable, "select that model. Choose one that `coagent8 models` lists")
		}
	}
	switch effort := s.effort(); {
	case turn.Effort == "" || turn.Effort == effort.current:
		return nil
	case len(effort.values) == 0:
		return contract.Errorf(contract.ModelUnavailable, "%s offers no choice of reasoning effort for this model. Leave the effort out.", c.title())
	case !slices.Contains(effort.values, turn.Effort):
		return contract.Errorf(contract.ModelUnavailable, "%s has no reasoning effort %q for this model. Use one of: %s.", c.title(), turn.Effort, text.List(effort.values, 20))
	default:
		return c.explainAs(c.setOption(ctx, s, effort, turn.Effort), contract.ModelUnavailable, "select that effort. Leave it out")
	}
}

// set uses the method and params only if the setting is no option.
func (c *client) set(ctx context.Context, s *session, setting choice, value, method string, params any) error {
	if setting.option == "" {
		return c.call(ctx, method, params, nil)
	}
	return c.setOption(ctx, s, setting, value)
}

func (c *client) setOption(ctx context.Context, s *session, setting choice, value string) error {
	var response sdk.SetSessionConfigOptionResponse
	err := c.call(ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: s.ID, ConfigId: setting.option, Value: sdk.SessionConfigValueId(value)},
	}, &response)
	if len(response.ConfigOptions) > 0 {
		s.Options = response.ConfigOptions
	}
	return err
}

// strictestMode knows modes only by their usual names, which may end a URI. A
// worker gets the one that asks before each edit, and never one that does not,
// unless it would otherwise be left unable to edit.
func strictestMode(mode choice, write bool) string {
	nameOf := func(id string) string { return strings.ToLower(id[strings.LastIndex(id, "#")+1:]) }
	wanted := []string{"read-only", "readonly", "plan", "ask", "default"}
	if write {
		wanted = []string{"default"}
		if current := nameOf(mode.current); current == "plan" || current == "ask" {
			wanted = append(wanted, "agent", "build")
		}
	}
	for _, name := range wanted {
		if at := slices.IndexFunc(mode.values, func(id string) bool { return nameOf(id) == name }); at >= 0 {
			return mode.values[at]
		}
	}
	return mode.current
}
