package turn

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/storage/config"
)

// Auto asks for routing instead of naming a backend.
const Auto = "auto"

// smartQuota is routing that ignores the configured default backend.
const smartQuota = "smart_quota"

// Planner plans the turns of one call, against one snapshot of the
// configuration and the prices.
type Planner struct {
	Runner *Runner
	Config *config.Config
	Prices models.Table
	// Workspace is the top folder of the call's workspace.
	Workspace string
	// Client is the MCP client's name, if there is one.
	Client string

	// limited are the backends that a turn has failed over from.
	limited []string
	// underWay says that it is too late to ask for approval, and metered that the call has max_cost_usd.
	underWay, metered bool
}

// Want is what a caller asked for. Empty fields leave the choice to us.
type Want struct {
	Backend, Model, Effort string
	// Resumed says that an empty Model means the conversation's own, whatever the
	// default has since become.
	Resumed bool
	// KeptEffort is the session's, which holds if the model has it.
	KeptEffort string
	// Enforced keeps routing to backends that confirm their profile. Avoid names
	// one that routing takes only if no other is ready.
	Enforced bool
	Avoid    string
	// PriceBelow is an exclusive limit, in USD per million output tokens.
	PriceBelow *float64
}

// Routed reports whether the choice of backend is ours.
func (w Want) Routed() bool { return w.Backend == "" || w.Backend == Auto || w.Backend == smartQuota }

const maxModelName = 200

func (w Want) check() error {
	odd := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case len(w.Model) > maxModelName || strings.ContainsFunc(w.Model+w.Effort, odd) || len(w.Effort) > maxModelName:
		return contract.BadArgument("The model and the effort must each be one short name. `doctor` lists them.")
	case w.PriceBelow != nil && (!(*w.PriceBelow > 0) || math.IsInf(*w.PriceBelow, 0)):
		return contract.BadArgument("The limit on the output price must be a number above 0, in USD per million tokens.")
	}
	return nil
}

// Plan is a turn that may run once its Needs are approved.
type Plan struct {
	Status
	// Model is empty if the CLI's default is unknown.
	Model, Effort string
	Needs         []models.Need
	// Warnings say which better choices had to be passed over.
	Warnings []string

	want   Want
	limits config.Limits
	// unnamed says that neither the call nor defaultModel chose the model.
	unnamed bool
}

// Price is the list price of the plan's model.
func (p Plan) Price() models.Price { return p.Policy.Prices.Lookup(p.Model) }

// Plan routes a turn, and chooses and prices its model. It starts nothing but
// probes. If only the daily limit stands in the way, the plan comes with that error.
func (p Planner) Plan(ctx context.Context, want Want) (Plan, error) {
	if err := want.check(); err != nil {
		return Plan{}, err
	}
	choose := p.named
	if want.Routed() {
		choose = p.route
	}
	plan, err := choose(ctx, want)
	if ctx.Err() != nil {
		return Plan{}, context.Cause(ctx)
	} else if err != nil {
		debuglog.Printf(ctx, "plan: none for backend %q, model %q: %v", want.Backend, want.Model, err)
		return Plan{}, err
	}
	debuglog.Printf(ctx, "plan: %s %s, model %q, effort %q, %d approvals needed, warnings %q",
		plan.Traits.ID, plan.Probe.Version, plan.Model, plan.Effort, len(plan.Needs), plan.Warnings)
	return plan, p.Runner.CheckDailyLimit(plan.Policy.Governance.DailyLimitUSD)
}

// Replan is Plan for a call that is under way. It passes over what would need approval
// and, if the call is metered, what has no price.
func (p Planner) Replan(ctx context.Context, want Want, metered bool) (Plan, error) {
	p.underWay, p.metered = true, metered
	return p.Plan(ctx, want)
}

func (p Planner) named(ctx context.Context, want Want) (Plan, error) {
	backend, err := p.backend(want.Backend)
	if err != nil {
		return Plan{}, err
	}
	if !p.allowed(want.Backend) {
		return Plan{}, contract.Errorf(contract.PolicyDenied,
			"The user's routing.allowedBackends does not include %s. Allowed: %s.", want.Backend, strings.Join(p.Config.Routing.AllowedBackends, ", "))
	}
	status := p.inspect(ctx, backend, false)
	// A login in a keyring, or a new model, changes no file that the cache watches.
	if contract.HasCode(status.Fault, contract.AuthRequired) || status.Fault == nil && !status.accepts(want.Model) {
		status = p.inspect(ctx, backend, true)
	}
	return p.on(status, want)
}

func (s Status) lists(model string) bool {
	_, listed := s.Policy.Catalog.Find(model)
	return listed || model == "" || strings.EqualFold(model, s.Policy.Default)
}

func (s Status) accepts(model string) bool {
	return s.lists(model) || s.Probe.OpenCatalog || len(s.Probe.Models) == 0
}

// on plans a turn on one backend.
func (p Planner) on(status Status, want Want) (Plan, error) {
	if status.Fault != nil {
		return Plan{}, status.Fault
	}
	policy := status.Policy
	if want.Resumed && want.Model == "" {
		policy.Default = ""
	}
	if !status.accepts(want.Model) {
		return Plan{}, contract.Errorf(contract.ModelUnavailable, "%s: %s", status.Traits.Title, schema.NotAChoice("model", want.Model, policy.Catalog.Names()))
	}
	plan := Plan{Status: status, Model: policy.Catalog.Resolve(want.Model, ""), want: want, limits: p.Config.Limits}
	// A session keeps the CLI's default by its name.
	plan.unnamed = p.Config.Backends[status.Traits.ID].DefaultModel == "" &&
		(want.Model == "" || want.Resumed && policy.Catalog.Same(want.Model, policy.Default))
	var err error
	if want.PriceBelow != nil {
		if plan.Model, err = policy.Below(*want.PriceBelow, plan.Model, want.Effort); err != nil {
			return Plan{}, err
		}
	}
	plan.Model = cmp.Or(plan.Model, policy.Default)
	if plan.Effort, err = effortFor(policy.Catalog, plan.Model, want); err != nil {
		return Plan{}, err
	}
	if plan.Effort == "" && want.KeptEffort == "" {
		plan.takeDefaultEffort(p.Config.Backends[status.Traits.ID].DefaultEffort)
	}
	// The user's default is still that at another effort.
	if plan.Model == policy.Default {
		policy.Default = policy.Catalog.Resolve(policy.Default, plan.Effort)
	}
	plan.Model = policy.Catalog.Resolve(plan.Model, plan.Effort)

	switch ruling := policy.Judge(plan.Model); ruling.Access {
	case models.Deny:
		return Plan{}, contract.Errorf(contract.PolicyDenied, "The user does not allow the model %s: %s. Tell the user.", plan.Model, ruling.Reason)
	case models.Ask:
		if p.underWay {
			return Plan{}, contract.Errorf(contract.PolicyDenied, "%s would need the user's approval: %s.", cmp.Or(plan.Model, "Its default model"), ruling.Reason)
		}
		if nearest := schema.Nearest(plan.Model, policy.Catalog.Names()); nearest != "" && !status.lists(plan.Model) {
			ruling.Reason += "; it is not listed, but " + nearest + " is"
		}
		plan.Needs = []models.Need{{
			Kind: models.ModelNeed, Workspace: p.Workspace, Subject: plan.Model, Backend: status.Traits.ID,
			Price: plan.Price().Describe(), Reason: ruling.Reason, Rememberable: ruling.Rememberable,
		}}
	}
	if p.metered {
		return plan, plan.NeedsPrice("max_cost_usd")
	}
	return plan, plan.checkCountable()
}

// takeDefaultEffort yields to a named model whose id has an effort of its own.
func (p *Plan) takeDefaultEffort(effort string) {
	catalog := p.Policy.Catalog
	if effort == "" || catalog.OwnEffort(p.want.Model) != "" {
		return
	}
	var err error
	if p.Effort, err = effortFor(catalog, p.Model, Want{Effort: effort}); err == nil {
		return
	}
	// A model with no choice of effort is no sign of a mistake, unless none has this one.
	if entry, _ := catalog.Find(p.Model); len(entry.Efforts) > 0 || !slices.Contains(catalog.Efforts(), effort) {
		p.Warnings = append(p.Warnings, "backends."+p.Traits.ID+".defaultEffort was not used. "+contract.AsError(err).Message)
	}
}

func effortFor(catalog models.Catalog, model string, want Want) (string, error) {
	entry, listed := catalog.Find(model)
	// The CLI's unknown default is one of the listed models.
	if model == "" {
		model, entry.Efforts = "that the CLI picks", catalog.Efforts()
		listed = len(entry.Efforts) > 0
	}
	effort := want.Effort
	if effort == "" && want.KeptEffort != "" {
		effort = cmp.Or(catalog.OwnEffort(want.Model), want.KeptEffort)
	}
	switch {
	case effort == "" || !listed || slices.Contains(entry.Efforts, effort):
		return effort, nil
	case want.Effort == "":
		return "", nil
	case len(entry.Efforts) == 0:
		return "", contract.Errorf(contract.ModelUnavailable, "The model %s has no choice of reasoning effort. Leave the effort out.", model)
	}
	return "", contract.Errorf(contract.ModelUnavailable, "The model %s has no reasoning effort %q. Use one of: %s.", model, effort, text.List(entry.Efforts, 20))
}
