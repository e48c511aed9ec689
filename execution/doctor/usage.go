package doctor

import (
	"cmp"
	"fmt"
	"strconv"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
)

// Spending is what the usage report is made from.
type Spending struct {
	Days    int
	Summary models.Summary
	// DailyLimitUSD is nil if there is none.
	DailyLimitUSD *float64
	TodayUSD      float64
	Warnings      []string
}

type usage struct {
	Days          int        `json:"days"`
	Rows          []usageRow `json:"rows"`
	Total         tally      `json:"total"`
	TodayUSD      float64    `json:"today_usd"`
	DailyLimitUSD *float64   `json:"daily_limit_usd"`
	Warnings      []string   `json:"warnings"`
}

type usageRow struct {
	Day     string  `json:"day"`
	Backend string  `json:"backend"`
	Model   *string `json:"model"`
	tally
}

type tally struct {
	Turns         int `json:"turns"`
	UnpricedTurns int `json:"unpriced_turns"`
	contract.Usage
	// CostUSD is that of the priced turns, and nil if there are only others.
	CostUSD *float64 `json:"list_price_usd"`
}

func tallyOf(row models.Row) tally {
	t := tally{Turns: row.Turns, UnpricedTurns: row.UnpricedTurns, Usage: row.Usage}
	if row.Turns == 0 || row.UnpricedTurns < row.Turns {
		t.CostUSD = &row.CostUSD
	}
	return t
}

// Usage reports tokens and list prices by day, backend and model.
func Usage(spent Spending) *result.Result {
	u := usage{Days: spent.Days, Rows: []usageRow{}, TodayUSD: spent.TodayUSD, DailyLimitUSD: spent.DailyLimitUSD, Warnings: each(spent.Warnings, sentence)}
	var total models.Row
	for _, row := range spent.Summary.Rows {
		u.Rows = append(u.Rows, usageRow{Day: row.Day, Backend: name(row.Backend), Model: orNull(name(row.Model)), tally: tallyOf(row)})
		total.Turns += row.Turns
		total.UnpricedTurns += row.UnpricedTurns
		total.CostUSD += row.CostUSD
		total.Usage = total.Usage.Plus(row.Usage)
	}
	u.Total = tallyOf(total)
	if skipped := spent.Summary.Skipped; skipped > 0 {
		u.Warnings = append(u.Warnings, "The sums leave out "+text.Count(skipped, "record")+" that this version cannot read.")
	}
	return &result.Result{Answer: u.text(), Data: u, Warnings: u.Warnings}
}

func (u usage) text() string {
	var limit string
	if u.DailyLimitUSD != nil {
		limit = fmt.Sprintf("Today: %s of %g USD (governance.dailyLimitUsd).", models.Dollars(u.TodayUSD), *u.DailyLimitUSD)
	}
	if len(u.Rows) == 0 {
		return paragraphs("No turns in the last "+text.Count(u.Days, "day")+".", limit)
	}
	rows := [][]string{{"DAY", "BACKEND", "MODEL", "TURNS", "INPUT", "CACHED", "OUTPUT", "USD"}}
	for _, row := range u.Rows {
		rows = append(rows, row.cells(row.Day, row.Backend, *cmp.Or(row.Model, new("provider default"))))
	}
	rows = append(rows, u.Total.cells("Total", "", ""))
	return paragraphs(text.Table(rows), "USD is an estimate at list prices. A subscription does not bill by the token.", limit)
}

func (t tally) cells(labels ...string) []string {
	cost := "unknown"
	if t.CostUSD != nil {
		if cost = models.Dollars(*t.CostUSD); t.UnpricedTurns > 0 {
			cost += " + " + text.Count(t.UnpricedTurns, "unpriced turn")
		}
	}
	for _, count := range []int64{int64(t.Turns), t.Input, t.Cached, t.Output} {
		labels = append(labels, strconv.FormatInt(count, 10))
	}
	return append(labels, cost)
}
