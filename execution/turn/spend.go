package turn

import (
	"cmp"
	"time"

	"coagent8/backends"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/models"
)

// NeedsPrice refuses a model whose cost could not be counted against a limit.
func (p Plan) NeedsPrice(limit string) error {
	if p.Price().Known() {
		return nil
	}
	return contract.Errorf(contract.PriceLimit, "The price of %s on %s is unknown, so it cannot be counted against %s. Name a model that `doctor` lists with a price.",
		cmp.Or(p.Model, "the default model"), p.Traits.ID, limit)
}

func (p Plan) checkCountable() error {
	if p.Policy.Governance.DailyLimitUSD == nil {
		return nil
	}
	return p.NeedsPrice("governance.dailyLimitUsd")
}

func (r *Runner) checkDailyLimit(plan Plan) error {
	limit := plan.Policy.Governance.DailyLimitUSD
	if limit == nil {
		return nil
	}
	spent, err := r.ledger.SpentToday()
	switch {
	case err != nil:
		return contract.Errorf(contract.PriceLimit, "Today's spending cannot be read (%v), so governance.dailyLimitUsd cannot be kept. Tell the user.", err)
	case spent >= *limit:
		return contract.Errorf(contract.PriceLimit, "Today's turns come to about %s USD at list prices, and the user's governance.dailyLimitUsd is %g. "+
			"Only the user can raise it; it starts again at midnight.", models.Dollars(spent), *limit)
	}
	return nil
}

// account prices a turn by the model that really ran, and enters it in the ledger.
func (r *Runner) account(plan Plan, reply backends.Reply, outcome *result.Result) {
	price := plan.Policy.Prices.Lookup(reply.Model)
	if !price.Known() {
		price = plan.Price()
		if reply.Model != "" && reply.Model != plan.Model {
			price.Match = min(price.Match, models.Approximate)
		}
	}
	if price.Known() {
		outcome.Price = &result.Price{OutputUSD: price.Output, Approximate: price.Match != models.Exact, Source: plan.Policy.Prices.Source()}
	}
	if reply.Usage == nil {
		return
	}
	outcome.Usage = &result.Usage{Usage: *reply.Usage}
	if price.Known() {
		outcome.Usage.CostUSD = new(price.Cost(*reply.Usage))
	}
	entry := models.Entry{At: time.Now(), Backend: plan.Traits.ID, Model: cmp.Or(reply.Model, plan.Model), Usage: *reply.Usage, CostUSD: outcome.Usage.CostUSD}
	if err := r.ledger.Add(entry); err != nil {
		outcome.Warn("This turn's usage could not be saved: " + err.Error())
	}
}
