package codex

import (
	"time"

	"coagent8/internal/contract"
)

type tokens struct {
	Input      int64 `json:"inputTokens"`
	Cached     int64 `json:"cachedInputTokens"`
	CacheWrite int64 `json:"cacheWriteInputTokens"`
	Output     int64 `json:"outputTokens"`
}

func (t tokens) minus(earlier tokens) tokens {
	return tokens{
		Input:      max(t.Input-earlier.Input, 0),
		Cached:     max(t.Cached-earlier.Cached, 0),
		CacheWrite: max(t.CacheWrite-earlier.CacheWrite, 0),
		Output:     max(t.Output-earlier.Output, 0),
	}
}

// tokenUsage counts the whole thread, and its latest model request.
type tokenUsage struct {
	Total tokens `json:"total"`
	Last  tokens `json:"last"`
}

// meter finds one turn's usage. It subtracts totals, because Codex may report
// the same request twice.
type meter struct {
	before *tokens
	usage  *contract.Usage
}

// earlierTurn takes the count that Codex replays when it resumes a thread.
func (m *meter) earlierTurn(report tokenUsage) { m.before = &report.Total }

func (m *meter) thisTurn(report tokenUsage) {
	if m.before == nil {
		m.before = new(report.Total.minus(report.Last))
	}
	if spent := report.Total.minus(*m.before); spent != (tokens{}) {
		m.usage = new(contract.Usage(spent))
	}
}

type rateLimits struct {
	Limits struct {
		Primary   *window `json:"primary"`
		Secondary *window `json:"secondary"`
	} `json:"rateLimits"`
}

type window struct {
	UsedPercent float64 `json:"usedPercent"`
	ResetsAt    int64   `json:"resetsAt"`
}

// tightest returns the window with the least left, or nil if there is none.
func (r rateLimits) tightest(now time.Time) *contract.Quota {
	var quota *contract.Quota
	for _, w := range []*window{r.Limits.Primary, r.Limits.Secondary} {
		if w == nil {
			continue
		}
		next := &contract.Quota{Remaining: min(max(100-w.UsedPercent, 0), 100) / 100, MeasuredAt: now}
		if w.ResetsAt > 0 {
			next.ResetAt = time.Unix(w.ResetsAt, 0)
		}
		quota = tighter(quota, next)
	}
	return quota
}

// tighter prefers, of two equal windows, the one that holds for longer.
func tighter(a, b *contract.Quota) *contract.Quota {
	if a == nil || b != nil && (b.Remaining < a.Remaining || b.Remaining == a.Remaining && !b.ResetAt.Before(a.ResetAt)) {
		return b
	}
	return a
}
