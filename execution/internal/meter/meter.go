// Package meter counts what the turns of one call cost, against max_cost_usd.
package meter

import (
	"strconv"
	"sync"

	"coagent8/internal/contract"
	"coagent8/models"
)

// Meter is shared by every turn of a call, and is safe for concurrent use. A nil
// Meter admits every turn.
type Meter struct {
	limitUSD float64
	// outer counts the same turns among others, against a limit of its own.
	outer *Meter

	mu       sync.Mutex
	spentUSD float64
	unknown  bool
}

// New returns a meter with that limit. Nil is no limit.
func New(limitUSD *float64) *Meter {
	if limitUSD == nil {
		return nil
	}
	return &Meter{limitUSD: *limitUSD}
}

// Within returns a meter whose turns must also fit outer, which may be nil.
func (m *Meter) Within(outer *Meter) *Meter {
	if m == nil {
		return outer
	}
	m.outer = outer
	return m
}

// Admit gives PRICE_LIMIT once no further turn may start.
func (m *Meter) Admit() error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	limit := strconv.FormatFloat(m.limitUSD, 'f', -1, 64)
	switch {
	case m.spentUSD >= m.limitUSD:
		return contract.Errorf(contract.PriceLimit, "This call's turns come to about %s USD at list prices, and %s is %s, "+
			"so no further turn was started. Raise it to go on.", models.Dollars(m.spentUSD), contract.CostArgument, limit)
	case m.unknown:
		return contract.Errorf(contract.PriceLimit, "The cost of one of this call's turns is unknown, so %s (%s) counts as spent, "+
			"and no further turn was started. Call again to go on.", contract.CostArgument, limit)
	}
	return m.outer.Admit()
}

// Spend adds a cost. Nil is an unknown one, which counts as all that was left.
func (m *Meter) Spend(costUSD *float64) {
	if m == nil {
		return
	}
	m.outer.Spend(costUSD)
	m.mu.Lock()
	defer m.mu.Unlock()
	if costUSD == nil {
		m.unknown = true
	} else {
		m.spentUSD += *costUSD
	}
}
