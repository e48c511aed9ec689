package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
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

// configure runs on every turn, since a loaded session is back at the defaults.
// It checks the outcome last: an agent may accept a value and use another, and one
// option may reset another. A setting with a method of its own is not reported back.
func (c *client) configure(ctx context.Context, s *session, turn backends.Turn) error {
	wanted := cmp.Or(c.profile.mode, strictestMode(s.mode(), turn.Write))
	turn.Model = c.profile.ownModel(s.model(), turn.Model)
	if permissive(wanted) {
		return contract.Errorf(contract.SandboxUnavailable,
			"%s is in its mode %s, which acts without asking, and offers none that is known to ask, so the turn was not run. Change its default mode.",
			c.title(), wire.Excerpt(wanted))
	}
	if err := c.choose(ctx, s, wanted, turn); err != nil {
		return err
	}
	differs := func(setting choice, value string) bool {
		return setting.option != "" && value != "" && setting.current != value
	}
	switch mode, model, effort := s.mode(), s.model(), s.effort(); {
	case differs(mode, wanted):
		return contract.Errorf(contract.SandboxUnavailable, "%s is in its mode %s instead of %s, so the turn was not run. Check its settings.",
			c.title(), wire.Excerpt(mode.current), wire.Excerpt(wanted))
	case differs(model, turn.Model):
		return contract.Errorf(contract.ModelUnavailable, "%s chose the model %s instead of %s, so the turn was not run. Choose one that `coagent8 models` lists.",
			c.title(), wire.Excerpt(model.current), turn.Model)
	case differs(effort, turn.Effort):
		return contract.Errorf(contract.ModelUnavailable, "%s chose the effort %s instead of %s, so the turn was not run. Leave the effort out.",
			c.title(), wire.Excerpt(effort.current), turn.Effort)
	}
	return nil
}

// choose sets the model before the effort, because the efforts on offer depend on it.
func (c *client) choose(ctx context.Context, s *session, value string, turn backends.Turn) error {
	if mode := s.mode(); value != mode.current {
		err := c.set(ctx, s, mode, value, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: s.ID, ModeId: sdk.SessionModeId(value)})
		if err != nil {
			return c.explainAs(err, contract.SandboxUnavailable, "enter its mode "+value+", so the turn was not run. Check its settings")
		}
	}
	if model := s.model(); turn.Model != "" && turn.Model != model.current {
		if len(model.values) == 0 && c.profile.modelVariable == "" {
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
	if err == nil && len(response.ConfigOptions) == 0 {
		return contract.Errorf(contract.ProtocolError, "%s did not confirm its setting %s, so the turn was not run. Update it.",
			c.title(), wire.Excerpt(string(setting.option)))
	}
	s.Options = response.ConfigOptions
	return err
}

// strictestMode knows modes only by their usual names. A worker gets the one that
// asks before each edit, and never one that may not, unless it would otherwise be
// left unable to edit, or in a permissive mode.
func strictestMode(mode choice, write bool) string {
	wanted := []string{"readonly", "plan", "ask", "default"}
	if write {
		wanted = []string{"default"}
		if current := modeName(mode.current); current == "plan" || current == "ask" || permissive(mode.current) {
			wanted = append(wanted, "agent", "build")
		}
	}
	for _, name := range wanted {
		if at := slices.IndexFunc(mode.values, func(id string) bool { return modeName(id) == name }); at >= 0 {
			return mode.values[at]
		}
	}
	return mode.current
}

// modeName allows for an id that is a URI.
func modeName(id string) string { return lettersOf(id[strings.LastIndex(id, "#")+1:]) }

// permissive says whether a mode is known to act without asking.
func permissive(id string) bool {
	signs := []string{"yolo", "fullaccess", "bypass", "danger", "autopilot", "autoedit", "autoapprove", "acceptedits", "allowall"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(modeName(id), sign) })
}
