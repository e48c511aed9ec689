package agy

import (
	"encoding/json"
	"time"

	"coagent8/internal/contract"
)

// usageReport is the output of the /usage command. Each group of models is a
// separate pool.
type usageReport struct {
	Command struct {
		Name string `json:"name"`
		Data struct {
			Groups []struct {
				Buckets []bucket `json:"buckets"`
			} `json:"groups"`
		} `json:"data"`
	} `json:"command"`
}

type bucket struct {
	Remaining *float64 `json:"remaining_fraction"`
	ResetTime string   `json:"reset_time"`
}

// parseQuota returns the tightest window of any pool, and whether the text
// reports a subscription at all. A window that gives no fraction is unknown.
func parseQuota(text string, now time.Time) (quota *contract.Quota, subscribed bool) {
	var report usageReport
	if json.Unmarshal([]byte(text), &report) != nil || report.Command.Name != "usage" {
		return nil, false
	}
	for _, group := range report.Command.Data.Groups {
		for _, window := range group.Buckets {
			subscribed = true
			if window.Remaining == nil || quota != nil && *window.Remaining >= quota.Remaining {
				continue
			}
			quota = &contract.Quota{Remaining: min(max(*window.Remaining, 0), 1), MeasuredAt: now}
			// A reset in 1970 means that no window is running.
			if reset, err := time.Parse(time.RFC3339, window.ResetTime); err == nil && reset.Unix() > 0 {
				quota.ResetAt = reset
			}
		}
	}
	return quota, subscribed
}
