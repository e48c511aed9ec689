package turn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/security"
	"coagent8/storage/config"
)

// Auto asks for routing instead of naming a backend.
const Auto = "auto"

// SmartQuota is routing that ignores the configured default backend.
const SmartQuota = "smart_quota"

// Planner plans the turns of one call, against one snapshot of the
// configuration.
type Planner struct {
	Runner *Runner
	Config *config.Config
	// Workspace is the top folder of the call's workspace.
	Workspace string
	// Client is the MCP client's name, if there is one.
	Client string
}

// Want is what a caller asked for. Empty fields leave the choice to us.
type Want struct {
	Backend, Model, Effort string
	// Resumed says that an empty Model means the conversation's own, whatever the
	// default has since become.
	Resumed bool
}

// Routed reports whether the choice of backend is ours.
func (w Want) Routed() bool { return w.Backend == "" || w.Backend == Auto || w.Backend == SmartQuota }

// Plan is a turn that is ready to run.
type Plan struct {
	candidate
	// Model is empty if the CLI's default is unknown.
	Model, Effort string
}

// candidate is a backend that is installed and has been probed.
type candidate struct {
	Traits backends.Traits
	// Warnings say which better choices routing had to pass over.
	Warnings []string
	backend  backends.Backend
	cli      backends.CLI
	probe    backends.Probe
}

// Plan routes a turn and chooses its model. It starts nothing but probes.
func (p Planner) Plan(ctx context.Context, want Want) (Plan, error) {
	var chosen candidate
	var err error
	if want.Routed() {
		chosen, err = p.route(ctx, want)
	} else {
		chosen, err = p.named(ctx, want.Backend)
	}
	if err != nil {
		return Plan{}, err
	}
	if !want.Resumed {
		want.Model = cmp.Or(want.Model, p.Config.Backends[chosen.Traits.ID].DefaultModel)
	}
	return Plan{candidate: chosen, Model: want.Model, Effort: want.Effort}, nil
}

func (p Planner) named(ctx context.Context, id string) (candidate, error) {
	choices := []string{Auto, SmartQuota}
	for _, backend := range p.Runner.backends {
		if backend.Traits().ID != id {
			choices = append(choices, backend.Traits().ID)
			continue
		}
		if !p.allowed(id) {
			return candidate{}, contract.Errorf(contract.PolicyDenied,
				"The user's routing.allowedBackends does not include %s. Allowed: %s.", id, strings.Join(p.Config.Routing.AllowedBackends, ", "))
		}
		return p.ready(ctx, backend, true)
	}
	return candidate{}, contract.BadArgument("%s", schema.NotAChoice("backend", id, choices))
}

func (p Planner) allowed(id string) bool {
	return p.Config.Routing.AllowedBackends == nil || slices.Contains(p.Config.Routing.AllowedBackends, id)
}

// ready finds and probes a backend. With insist, a remembered "signed out" is
// checked again, since a login in a keyring changes no file.
func (p Planner) ready(ctx context.Context, backend backends.Backend, insist bool) (candidate, error) {
	found, err := p.find(backend)
	if err != nil {
		return found, err
	}
	found.probe, err = p.Runner.probes.Get(ctx, backend, found.cli)
	if err == nil && !found.probe.SignedIn && insist {
		found.probe, err = p.Runner.probes.Refresh(ctx, backend, found.cli)
	}
	if err == nil && !found.probe.SignedIn {
		err = contract.Errorf(contract.AuthRequired, "%s is not signed in. %s", found.Traits.Title, found.Traits.LoginHint)
	}
	return found, err
}

func (p Planner) find(backend backends.Backend) (candidate, error) {
	traits := backend.Traits()
	settings := p.Config.Backends[traits.ID]
	cli, err := backends.Find(backends.FindOptions{Traits: traits, Env: p.Runner.env, Configured: settings.Executable, Workspace: p.Workspace})
	if err == nil {
		cli.Env = security.ChildEnv(cli.Env, security.ChildOptions{Vendor: traits.Variables(cli.Env), Pass: settings.PassEnv})
	}
	return candidate{Traits: traits, backend: backend, cli: cli}, err
}
