package claude

import (
	"time"

	"coagent8/internal/contract"
)

// rateLimitInfo is pushed during a subscriber's turn.
type rateLimitInfo struct {
	pushedWindow
	Status string `json:"status"`
	// Overage says that the turn goes on past the plan's limit, for money.
	Overage bool `json:"isUsingOverage"`
	Windows struct {
		FiveHour pushedWindow `json:"five_hour"`
		SevenDay pushedWindow `json:"seven_day"`
	} `json:"unifiedWindows"`
}

// pushedWindow counts from 0 to 1, and in Unix seconds.
type pushedWindow struct {
	Utilization *float64 `json:"utilization"`
	ResetsAt    float64  `json:"resetsAt"`
}

func (w pushedWindow) resetAt() time.Time {
	if w.ResetsAt <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(w.ResetsAt), 0)
}

func (info rateLimitInfo) rejected() bool { return info.Status == "rejected" }

func (info rateLimitInfo) quota() *contract.Quota {
	if info.rejected() {
		return tighter(nil, 1, info.resetAt())
	}
	var quota *contract.Quota
	for _, window := range []pushedWindow{info.pushedWindow, info.Windows.FiveHour, info.Windows.SevenDay} {
		if window.Utilization != nil {
			quota = tighter(quota, *window.Utilization, window.resetAt())
		}
	}
	return quota
}

// usageReport is the answer to get_usage.
type usageReport struct {
	Limits struct {
		FiveHour reportedWindow `json:"five_hour"`
		SevenDay reportedWindow `json:"seven_day"`
	} `json:"rate_limits"`
}

// reportedWindow counts from 0 to 100, and in ISO 8601.
type reportedWindow struct {
	Utilization *float64 `json:"utilization"`
	ResetsAt    string   `json:"resets_at"`
}

func (report usageReport) quota() *contract.Quota {
	var quota *contract.Quota
	for _, window := range []reportedWindow{report.Limits.FiveHour, report.Limits.SevenDay} {
		if window.Utilization != nil {
			resetAt, _ := time.Parse(time.RFC3339, window.ResetsAt) // The zero time means unknown.
			quota = tighter(quota, *window.Utilization/100, resetAt)
		}
	}
	return quota
}

// tighter returns whichever has less left: known, which may be nil, or a window
// with that share used.
func tighter(known *contract.Quota, used float64, resetAt time.Time) *contract.Quota {
	remaining := min(max(1-used, 0), 1)
	if known != nil && known.Remaining <= remaining {
		return known
	}
	return &contract.Quota{Remaining: remaining, ResetAt: resetAt, MeasuredAt: time.Now()}
}
