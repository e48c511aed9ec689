package execution

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/storage/config"
)

// Question asks the user for all the approvals of one call.
type Question struct {
	// Text is whole sentences and a list, for a form or a terminal.
	Text string
	// Rememberable says that Always may be offered.
	Rememberable bool

	needs []models.Need
}

// Answer is the user's, and nobody else's.
type Answer int

// The answers. Unanswered is also for a form that failed, or came late.
const (
	Unanswered Answer = iota
	No
	Once
	Always
)

func newQuestion(needs []models.Need) Question {
	question := Question{needs: needs}
	lines := []string{"In " + strconv.Quote(needs[0].Workspace) + ", coagent8 asks to:"}
	for _, need := range needs {
		lines = append(lines, "- "+need.String())
		question.Rememberable = question.Rememberable || need.Rememberable
	}
	question.Text = strings.Join(lines, "\n")
	return question
}

// approved makes a plan and gets the approvals that it needs. If the user had to
// be asked, it plans again from what is true then, and the answer holds only if
// nothing that it rested on has changed.
func approved[P any](ctx context.Context, c *call, plan func() (P, []models.Need, error)) (P, error) {
	planned, needs, err := plan()
	if err != nil {
		return planned, err
	}
	granted, open := c.engine.approvals.Sort(needs)
	answer := Unanswered
	if len(open) > 0 {
		if answer, err = c.ask(ctx, open); err != nil {
			return planned, err
		}
		before := c.config
		if err := c.loadPolicy(); err != nil {
			return planned, err
		}
		var again []models.Need
		if planned, again, err = plan(); err != nil {
			return planned, err
		}
		// Another call's "always" may have settled a need meanwhile.
		needs = slices.DeleteFunc(needs, func(need models.Need) bool {
			return need.Kind == models.ModelNeed && !slices.Contains(again, need) && slices.Contains(c.config.Governance.Models.Allow, need.Subject)
		})
		if !slices.Equal(needs, again) || !samePolicy(before, c.config) {
			return planned, contract.Errorf(contract.PolicyDenied,
				"The rules, the prices or the route changed while the question was open, so the answer was not used. Nothing was run. Make the call again.")
		}
	}
	if ctx.Err() != nil {
		return planned, context.Cause(ctx)
	}
	if err := c.engine.approvals.Use(granted); err != nil {
		return planned, c.refuse(granted, "An earlier approval could not be used ("+err.Error()+")")
	}
	var lasting []models.Need
	if answer == Always {
		lasting = open
	}
	if err := c.engine.remember(ctx, lasting, models.Decision{Settled: open}); err != nil && answer == Always {
		c.warnings = append(c.warnings, "The approval holds for this call, but could not be remembered: "+contract.AsError(err).Message)
	}
	return planned, nil
}

// samePolicy overlooks models added to the allow list, as each "always" adds one.
func samePolicy(before, now *config.Config) bool {
	rules := now.Governance
	dropped := func(model string) bool { return !slices.Contains(now.Governance.Models.Allow, model) }
	if !slices.ContainsFunc(before.Governance.Models.Allow, dropped) {
		rules.Models.Allow = before.Governance.Models.Allow
	}
	return reflect.DeepEqual(before.Governance, rules) && reflect.DeepEqual(before.Routing, now.Routing) && slices.Equal(before.AllowedChecks, now.AllowedChecks)
}

// ask returns an error unless the user approves in time.
func (c *call) ask(ctx context.Context, needs []models.Need) (Answer, error) {
	if c.caller.Ask == nil {
		return Unanswered, c.refuse(needs, "The user cannot be asked from here")
	}
	c.caller.report("waiting for the user's approval")
	// A host may drop the question without a word, and `coagent8 approve` must work
	// meanwhile. If this fails, so does the refusal below, aloud.
	_ = c.engine.approvals.Refuse(needs)
	patience, stop := context.WithTimeout(ctx, models.GrantLife)
	defer stop()
	switch answer := c.caller.Ask(patience, newQuestion(needs)); {
	case patience.Err() != nil:
		refusal := c.refuse(needs, "The user's answer did not come in time")
		if errors.Is(ctx.Err(), context.Canceled) {
			return Unanswered, context.Cause(ctx)
		}
		return Unanswered, refusal
	case answer == Once || answer == Always:
		return answer, nil
	}
	return Unanswered, c.refuse(needs, "The request was declined, or never shown")
}

func (c *call) refuse(needs []models.Need, cause string) error {
	if err := c.engine.approvals.Refuse(needs); err != nil {
		c.warnings = append(c.warnings, "`coagent8 approve` will not show this request, since it could not be saved: "+err.Error())
	}
	return contract.Errorf(contract.PolicyDenied,
		"This needs the user's approval. %s, so nothing was run. Ask the user to run `coagent8 approve` in a terminal, then make the same call again.\n%s",
		cause, newQuestion(needs).Text)
}

// remember approves for good those needs that can be, and stores the rest of a
// decision with them. Models go into the configuration, where the user sees them.
func (e *Engine) remember(ctx context.Context, needs []models.Need, decision models.Decision) error {
	ctx, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	var allowed []string
	for _, need := range needs {
		switch {
		case !need.Rememberable:
		case need.Kind == models.CommandNeed:
			decision.Commands = append(decision.Commands, need)
		default:
			allowed = append(allowed, need.Subject)
		}
	}
	if len(allowed) > 0 {
		if err := config.AllowModels(ctx, e.paths, e.builtIn, allowed); err != nil {
			return err
		}
	}
	if len(decision.Commands)+len(decision.Settled) == 0 {
		return nil
	}
	return e.approvals.Record(decision)
}

// Refusal is a recent call that ended for want of approval.
type Refusal struct {
	Question
	At time.Time
}

// Refusals returns the recent ones, the latest first.
func (e *Engine) Refusals() ([]Refusal, error) {
	if err := errors.Join(e.homeless, e.checkNotNested()); err != nil {
		return nil, err
	}
	stored, err := e.approvals.Refusals()
	if err != nil {
		return nil, contract.Errorf(contract.HistoryError, "The refused requests cannot be read: %v. Check the data folder.", err)
	}
	var refusals []Refusal
	for _, refusal := range stored {
		if len(refusal.Needs) > 0 {
			refusals = append(refusals, Refusal{Question: newQuestion(refusal.Needs), At: refusal.At})
		}
	}
	return refusals, nil
}

// overtaken says whether a model's price or rules are no longer those that the
// user is asked about. Other faults are left to the call, which plans again.
func (e *Engine) overtaken(ctx context.Context, need models.Need) bool {
	if need.Price != e.prices.Table().Lookup(need.Subject).Describe() {
		return true
	}
	settings, err := e.loadConfig()
	if err != nil {
		return false
	}
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	plan, err := e.planner(settings, Caller{}, need.Workspace).Plan(ctx, turn.Want{Backend: need.Backend, Model: need.Subject})
	return contract.HasCode(err, contract.PolicyDenied) || len(plan.Needs) > 0 && plan.Needs[0].Rememberable != need.Rememberable
}

// Decide stores the user's answer to a refusal. Only a face that has the user
// at a terminal may call it.
func (e *Engine) Decide(ctx context.Context, refusal Refusal, answer Answer) error {
	decision := models.Decision{Settled: refusal.needs}
	var lasting []models.Need
	for _, need := range refusal.needs {
		switch {
		case answer != Once && answer != Always:
		case need.Kind == models.ModelNeed && e.overtaken(ctx, need):
			_ = e.approvals.Record(models.Decision{Settled: refusal.needs}) // At worst it is shown again.
			return contract.Errorf(contract.PolicyDenied,
				"The price of %s, or a rule on it, has changed since this request, so nothing was approved. Have the agent make the call again.", need.Subject)
		case answer == Always && need.Rememberable:
			lasting = append(lasting, need)
		default:
			decision.Once = append(decision.Once, need)
		}
	}
	err := e.remember(ctx, lasting, decision)
	switch {
	case err == nil:
		return nil
	case answer == Always && e.approvals.Record(models.Decision{Settled: refusal.needs, Once: refusal.needs}) == nil:
		return contract.Errorf(contract.AsError(err).Code, "This is approved for one call, but could not be remembered. %s", contract.AsError(err).Message)
	}
	return contract.Errorf(contract.HistoryError, "The answer could not be saved: %s. Check the data folder, and try again.", contract.AsError(err).Message)
}
