package turn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/models"
	"coagent8/security"
)

// Status is what is known of one backend.
type Status struct {
	Traits backends.Traits
	// Fault is why it cannot run a turn. The fields below hold what was learnt
	// before that.
	Fault error
	Path  string
	Probe backends.Probe
	// Policy has its catalog and the user's default model.
	Policy models.Policy
	// Allowed is false if routing.allowedBackends leaves it out.
	Allowed bool
	// Quota is nil if there is no recent measurement.
	Quota *contract.Quota
	// CoolUntil is zero unless a rate limit keeps routing away from it now.
	CoolUntil time.Time

	backend backends.Backend
	cli     backends.CLI
}

// Survey returns the status of the backend with that id or, for "" and the
// routing words, of all. With refresh, no cached probe is used.
func (p Planner) Survey(ctx context.Context, id string, refresh bool) ([]Status, error) {
	chosen := slices.DeleteFunc(p.known(), func(b backends.Backend) bool { return !p.listed(b.Traits()) && !p.installed(b.Traits()) })
	if !(Want{Backend: id}).Routed() {
		backend, err := p.backend(id)
		if err != nil {
			return nil, err
		}
		chosen = []backends.Backend{backend}
	}
	return p.inspectAll(ctx, chosen, refresh), nil
}

// backends are those that a call which names none has to consider.
func (p Planner) backends() []backends.Backend {
	return slices.DeleteFunc(p.known(), func(b backends.Backend) bool { return !p.listed(b.Traits()) })
}

func (p Planner) listed(traits backends.Traits) bool {
	_, configured := p.Config.Backends[traits.ID]
	return !traits.Unlisted || configured || p.routable(traits)
}

func (p Planner) installed(traits backends.Traits) bool {
	_, err := backends.Find(backends.FindOptions{Traits: traits, Env: p.Runner.env, Workspace: p.Workspace})
	return err == nil
}

// known are the built-in backends, then those that the call's configuration adds.
// A command under a built-in id takes that backend's place.
func (p Planner) known() []backends.Backend {
	all := slices.Clone(p.Runner.builtIn)
	for _, id := range slices.Sorted(maps.Keys(p.Config.Backends)) {
		command := p.Config.Backends[id].ACP
		if len(command) == 0 || p.Runner.configure == nil {
			continue
		}
		all = slices.DeleteFunc(all, func(b backends.Backend) bool { return b.Traits().ID == id })
		all = append(all, p.Runner.configure(id, command))
	}
	return all
}

func (p Planner) backend(id string) (backends.Backend, error) {
	choices := []string{Auto, smartQuota}
	for _, backend := range p.known() {
		if backend.Traits().ID == id {
			return backend, nil
		}
		choices = append(choices, backend.Traits().ID)
	}
	return nil, contract.BadArgument("%s", schema.NotAChoice("backend", id, choices))
}

func (p Planner) allowed(id string) bool {
	return p.Config.Routing.AllowedBackends == nil || slices.Contains(p.Config.Routing.AllowedBackends, id)
}

// routable says whether routing may choose the backend by itself.
func (p Planner) routable(traits backends.Traits) bool {
	invited := traits.ID == p.Config.DefaultBackend || slices.Contains(p.Config.Routing.AllowedBackends, traits.ID)
	return p.allowed(traits.ID) && (invited || !traits.OptIn)
}

func (p Planner) inspectAll(ctx context.Context, all []backends.Backend, refresh bool) []Status {
	statuses := make([]Status, len(all))
	var probing sync.WaitGroup
	for i, backend := range all {
		probing.Go(func() {
			defer contract.Recover(&statuses[i].Fault)
			statuses[i] = p.inspect(ctx, backend, refresh)
		})
	}
	probing.Wait()
	return statuses
}

// inspect finds and probes a backend.
func (p Planner) inspect(ctx context.Context, backend backends.Backend, refresh bool) Status {
	traits := backend.Traits()
	settings := p.Config.Backends[traits.ID]
	s := Status{Traits: traits, Allowed: p.allowed(traits.ID), backend: backend}
	s.cli, s.Fault = backends.Find(backends.FindOptions{Traits: traits, Env: p.Runner.env, Configured: settings.Executable, Workspace: p.Workspace})
	if s.Fault != nil {
		return s
	}
	s.Path = s.cli.Path
	s.cli.Env = security.ChildEnv(s.cli.Env, security.ChildOptions{Vendor: traits.Variables(s.cli.Env), Pass: settings.PassEnv})
	// A coagent8 that the agent ran would crowd out our logs with its own.
	s.cli.Env = s.cli.Env.Without("COAGENT8_DEBUG", "coagent8_DEBUG")
	// A prefix such as OPENAI_* is no decision to pay by the token.
	s.cli.Passed = slices.DeleteFunc(slices.Clone(settings.PassEnv), func(name string) bool { return strings.HasSuffix(name, "*") })
	probe := p.Runner.probes.Get
	if refresh {
		probe = p.Runner.probes.Refresh
	}
	if s.Probe, s.Fault = probe(ctx, backend, s.cli); s.Fault == nil && !s.Probe.SignedIn {
		s.Fault = contract.Errorf(contract.AuthRequired, "%s is not signed in. %s", traits.Title, traits.LoginHint)
	}
	s.Fault = p.Runner.explainLogin(s, s.Fault)
	s.Probe.Withhold = slices.DeleteFunc(slices.Clone(s.Probe.Withhold), s.cli.Passes)
	s.Policy = models.Policy{Governance: p.Config.Governance, Catalog: s.Probe.Models, Prices: p.Prices}
	s.Policy.Default = s.Policy.Catalog.Resolve(cmp.Or(settings.DefaultModel, s.Probe.DefaultModel), "")
	known := p.Runner.standing(traits.ID)
	if s.Quota = freshest(s.Probe.Quota, known.Quota); time.Until(known.CoolUntil) > 0 {
		s.CoolUntil = known.CoolUntil
	}
	return s
}
