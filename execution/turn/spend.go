package turn

import (
	"cmp"
	"strconv"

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

// CheckDailyLimit refuses new turns once today's have cost that much, or while
// they could not be counted. Nil is no limit.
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
	if err := r.ledger.CheckWritable(); err != nil {
		return contract.Errorf(contract.PriceLimit, "Spending cannot be recorded (%v), so governance.dailyLimitUsd cannot be kept. "+
			"Free some disk space, or make the data folder writable.", err)
	}
	return nil
}
