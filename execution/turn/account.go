package turn

import (
	"cmp"

	"coagent8/backends"
	"coagent8/execution/internal/meter"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/security"
)

// account enters one turn's usage in the ledger and the meter as it arrives, so
// that a turn counts however it ends. Adapters give running totals, and only what
// is new in each is entered.
type account struct {
	plan   Plan
	ledger *models.Ledger
	meter  *meter.Meter

	// total is nil until a usage has come.
	total *result.Usage
	// unsaved are the entries that the ledger has not taken yet, and failure says why.
	unsaved []models.Entry
	failure error
	// counted says that the ledger has the turn.
	counted bool
}

func modelName(reported string) string { return text.OneLine(security.Clean(reported)) }

// price is that of the model that really ran, or else of the planned one.
func (a *account) price(model string) models.Price {
	price := a.plan.Policy.Prices.Lookup(model)
	if !price.Known() {
		price = a.plan.Price()
		if model != "" && model != a.plan.Model {
			price.Match = min(price.Match, models.Approximate)
		}
	}
	return price
}

// reach brings the account up to a running total.
func (a *account) reach(model string, total contract.Usage) {
	model = modelName(model)
	entry := a.entry(model)
	first := a.total == nil
	if first {
		a.total = &result.Usage{CostUSD: new(0.0)}
	}
	if entry.Usage = total.Beyond(a.total.Usage); !first && entry.Usage == (contract.Usage{}) {
		return
	}
	if price := a.price(model); price.Known() {
		entry.CostUSD = new(price.Cost(entry.Usage))
	}
	a.total.Usage = a.total.Plus(entry.Usage)
	if a.total.CostUSD != nil && entry.CostUSD != nil {
		*a.total.CostUSD += *entry.CostUSD
	} else {
		a.total.CostUSD = nil
	}
	a.meter.Spend(entry.CostUSD)
	a.save(entry)
}

func (a *account) entry(model string) models.Entry {
	return models.Entry{Backend: a.plan.Traits.ID, Model: cmp.Or(model, a.plan.Model)}
}

// save first tries again the entries that failed before.
func (a *account) save(entries ...models.Entry) {
	for a.unsaved = append(a.unsaved, entries...); len(a.unsaved) > 0; a.unsaved = a.unsaved[1:] {
		add := a.ledger.Add
		if a.counted {
			add = a.ledger.AddMore
		}
		if a.failure = add(a.unsaved[0]); a.failure != nil {
			return
		}
		a.counted = true
	}
}

// settle enters the rest of a turn that has ended, and gives outcome its price and usage.
func (a *account) settle(reply backends.Reply, failure error, outcome *result.Result) {
	model := modelName(reply.Model)
	if price := a.price(model); price.Known() {
		outcome.Price = &result.Price{OutputUSD: price.Output, Approximate: price.Match != models.Exact, Source: a.plan.Policy.Prices.Source()}
	}
	if reply.Usage != nil {
		a.reach(model, *reply.Usage)
	}
	switch outcome.Usage = a.total; {
	case a.total != nil:
		a.save()
	case reply.Answer != "":
		a.meter.Spend(nil)
		a.save(a.entry(model))
		if a.plan.Policy.Governance.DailyLimitUSD != nil {
			outcome.Warn(a.plan.Traits.Title + " reported no usage for this turn, so governance.dailyLimitUsd does not count it.")
		}
	case reply.Conversation != "" && !turnedAway(failure):
		a.meter.Spend(nil)
	}
	if a.failure != nil {
		outcome.Warn("This turn's usage could not be saved: " + a.failure.Error())
	}
}

// turnedAway reports a failure that comes before a model does any work.
func turnedAway(failure error) bool {
	return contract.HasCode(failure, contract.AuthRequired) || contract.HasCode(failure, contract.RateLimited) ||
		contract.HasCode(failure, contract.ModelUnavailable) || contract.HasCode(failure, contract.SessionInvalid)
}
