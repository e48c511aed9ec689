package jobs

import (
	"cmp"
	"encoding/json"

	"coagent8/execution/result"
	"coagent8/sessions"
)

// spent is nil if no run has counted anything. The first release kept no sum, so there the last result must do.
func spent(record sessions.Record) *sessions.Cost {
	var last struct{ Usage *result.Usage }
	if record.Cost != nil || json.Unmarshal(record.Result, &last) != nil {
		return record.Cost
	}
	return plus(nil, last.Usage)
}

func plus(before *sessions.Cost, usage *result.Usage) *sessions.Cost {
	if usage == nil {
		return before
	}
	sum := *cmp.Or(before, new(sessions.Cost))
	if usage.CostUSD == nil {
		sum.Unknown = true
	} else {
		sum.USD += *usage.CostUSD
	}
	return &sum
}
