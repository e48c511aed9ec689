package call

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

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

// Settled says that all which a question asks for has been approved for good since it was made.
func (s *Services) Settled(question Question) bool {
	settings, err := s.LoadConfig()
	granted, open := s.Approvals.Sort(question.needs)
	return err == nil && len(granted) == 0 && !slices.ContainsFunc(open, func(need models.Need) bool {
		return need.Kind != models.ModelNeed || !need.Rememberable || !slices.Contains(settings.Governance.Models.Allow, need.Subject)
	})
}

// Approve has a flow plan, and gets all the approvals that it needs at once. If the
// user had to be asked, it plans again from what is true then, and the answer holds
// only if nothing that it rested on has changed.
func (s *Step) Approve(ctx context.Context, flow Flow) (Plan, error) {
	plan, err := s.plan(ctx, flow)
	if err != nil || plan.Done != nil {
		return plan, err
	}
	granted, open := s.Approvals.Sort(slices.DeleteFunc(slices.Clone(plan.Needs), func(need models.Need) bool { return slices.Contains(s.Approved, need) }))
	answer := Unanswered
	if len(open) > 0 {
		if answer, err = s.ask(ctx, open); err != nil {
			return plan, err
		}
		if plan, err = s.planAgain(ctx, flow, plan.Needs); err != nil {
			return plan, err
		}
	}
	if ctx.Err() != nil {
		return plan, context.Cause(ctx)
	}
	if err := s.Approvals.Use(granted); err != nil {
		return plan, s.refuse(granted, "An earlier approval could not be used ("+err.Error()+")")
	}
	var lasting []models.Need
	if answer == Always {
		lasting = open
	}
	if err := s.Remember(ctx, lasting, models.Decision{Settled: open}); err != nil && answer == Always {
		s.Warn("The approval holds for this call, but could not be remembered: " + contract.AsError(err).Message)
	}
	return plan, nil
}

func (s *Step) plan(ctx context.Context, flow Flow) (Plan, error) {
	defer s.Time(ctx, Planning)()
	return flow.Plan(ctx)
}

func (s *Step) planAgain(ctx context.Context, flow Flow, asked []models.Need) (Plan, error) {
	before := s.Config
	if err := s.loadPolicy(); err != nil {
		return Plan{}, err
	}
	plan, err := s.plan(ctx, flow)
	if err != nil {
		return plan, err
	}
	// Another call's "always" may have settled a need meanwhile.
	asked = slices.DeleteFunc(asked, func(need models.Need) bool {
		return need.Kind == models.ModelNeed && !slices.Contains(plan.Needs, need) && slices.Contains(s.Config.Governance.Models.Allow, need.Subject)
	})
	if !slices.Equal(asked, plan.Needs) || !samePolicy(before, s.Config) {
		return plan, contract.Errorf(contract.PolicyDenied,
			"The rules, the prices or the route changed while the question was open, so the answer was not used. Nothing was run. Make the call again.")
	}
	return plan, nil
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
func (s *Step) ask(ctx context.Context, needs []models.Need) (Answer, error) {
	if s.Caller.Ask == nil {
		return Unanswered, s.refuse(needs, "The user cannot be asked from here")
	}
	defer s.Time(ctx, Approving)()
	s.Report("waiting for the user's approval")
	// A host may drop the question without a word, and `coagent8 approve` must work
	// meanwhile. If this fails, so does the refusal below, aloud.
	_ = s.Approvals.Refuse(needs)
	patience, stop := context.WithTimeout(ctx, models.GrantLife)
	defer stop()
	switch answer := s.Caller.Ask(patience, newQuestion(needs)); {
	case patience.Err() != nil:
		refusal := s.refuse(needs, "The user's answer did not come in time")
		if errors.Is(ctx.Err(), context.Canceled) {
			return Unanswered, context.Cause(ctx)
		}
		return Unanswered, refusal
	case answer == Once || answer == Always:
		return answer, nil
	}
	return Unanswered, s.refuse(needs, "The request was declined, or never shown")
}

func (s *Step) refuse(needs []models.Need, cause string) error {
	if err := s.Approvals.Refuse(needs); err != nil {
		s.Warn("`coagent8 approve` will not show this request, since it could not be saved: " + err.Error())
	}
	return contract.Errorf(contract.PolicyDenied,
		"This needs the user's approval. %s, so nothing was run. %s\n%s",
		cause, contract.Either("Ask the user to run `coagent8 approve` in a terminal, then make the same call again.",
			"The user can give it with `coagent8 approve` in a terminal. Then run the same command again."), newQuestion(needs).Text)
}

// Remember approves for good those needs that can be, and stores the rest of a
// decision with them. Models go into the configuration, where the user sees them.
func (s *Services) Remember(ctx context.Context, needs []models.Need, decision models.Decision) error {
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
		if err := config.AllowModels(ctx, s.Paths, s.BuiltIn, allowed); err != nil {
			return err
		}
	}
	if len(decision.Commands)+len(decision.Settled) == 0 {
		return nil
	}
	return s.Approvals.Record(decision)
}
