package turn

import (
	"cmp"
	"strconv"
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

// CheckDailyLimit refuses new turns once today's have cost that much. Nil is no limit.
func (r *Runner) CheckDailyLimit(limit *float64) error {
	if limit == nil {
		return nil
	}
	spent, err := r.ledger.SpentToday()
	switch {
	case err != nil:
		return contract.Errorf(contract.PriceLimit, "Today's spending cannot be read (%v), so governance.dailyLimitUsd cannot be kept. Tell the user.", err)
	case spent >= *limit:
		return contract.Errorf(contract.PriceLimit, "Today's turns come to about %s USD at list prices, and the user's governance.dailyLimitUsd is %s. "+
			"Only the user can raise it; it starts again at midnight.", models.Dollars(spent), strconv.FormatFloat(*limit, 'f', -1, 64))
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
	entry := models.Entry{At: time.Now(), Backend: plan.Traits.ID, Model: cmp.Or(reply.Model, plan.Model)}
	switch {
	case reply.Usage != nil:
		if entry.Usage = *reply.Usage; price.Known() {
			entry.CostUSD = new(price.Cost(entry.Usage))
		}
		outcome.Usage = &result.Usage{Usage: entry.Usage, CostUSD: entry.CostUSD}
	case reply.Answer == "":
		return
	case plan.Policy.Governance.DailyLimitUSD != nil:
		outcome.Warn(plan.Traits.Title + " reported no usage for this turn, so governance.dailyLimitUsd does not count it.")
	}
	if err := r.ledger.Add(entry); err != nil {
		outcome.Warn("This turn's usage could not be saved: " + err.Error())
	}
}
