package turn

import (
	"context"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
)

const (
	quotaLife = 15 * time.Minute
	// maxCooldown bounds a reset time that a CLI got wrong.
	maxCooldown          = 8 * 24 * time.Hour
	standingLockPatience = 200 * time.Millisecond
)

// standing is what turns have shown of a backend's allowance. All processes
// share it. It only steers routing, so failures to keep it are not reported.
type standing struct {
	Quota *contract.Quota `json:"quota,omitempty"`
	// Strikes counts the rate limits since the last success.
	Strikes   int       `json:"strikes"`
	Struck    time.Time `json:"struck,omitzero"`
	CoolUntil time.Time `json:"cool_until,omitzero"`
}

func (r *Runner) standingFile(backend string) string {
	return r.paths.State("standing", backend+".json")
}

func (r *Runner) standing(backend string) standing {
	var known standing
	if storage.ReadRecord(r.standingFile(backend), &known) != nil {
		return standing{}
	}
	return known
}

// noteOutcome records a turn's quota, and starts or ends a cooldown.
func (r *Runner) noteOutcome(backend string, began time.Time, quota *contract.Quota, failure error) {
	limited := contract.HasCode(failure, contract.RateLimited)
	if quota == nil && !limited && (failure != nil || r.standing(backend).Strikes == 0) {
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), standingLockPatience)
	defer stop()
	held, err := storage.Lock(ctx, r.standingFile(backend)+".lock")
	if err != nil {
		return
	}
	defer func() { _ = held.Release() }()
	known := r.standing(backend)
	if quota != nil {
		known.Quota = quota
	}
	switch {
	case limited:
		known.strike(began, contract.AsError(failure).ResetAt)
	case failure == nil && began.After(known.Struck):
		known.Strikes, known.CoolUntil = 0, time.Time{}
	}
	_ = storage.WriteRecord(r.standingFile(backend), known, storage.WriteOptions{})
}

// strike counts turns that were running together as one.
func (s *standing) strike(began, resetAt time.Time) {
	if s.Strikes == 0 || began.After(s.Struck) {
		s.Strikes++
	}
	s.Struck = time.Now()
	cooldowns := []time.Duration{15 * time.Second, 45 * time.Second, 180 * time.Second}
	wait := cooldowns[min(s.Strikes, len(cooldowns))-1]
	if stated := time.Until(resetAt); stated > 0 {
		s.CoolUntil = s.Struck.Add(min(stated, maxCooldown))
	} else if until := s.Struck.Add(wait); until.After(s.CoolUntil) {
		s.CoolUntil = until
	}
}

// freshest returns the latest measurement that still holds, or nil.
func freshest(measurements ...*contract.Quota) *contract.Quota {
	var latest *contract.Quota
	for _, quota := range measurements {
		if quota == nil || time.Since(quota.MeasuredAt) > quotaLife || !quota.ResetAt.IsZero() && time.Until(quota.ResetAt) < 0 {
			continue
		}
		if latest == nil || quota.MeasuredAt.After(latest.MeasuredAt) {
			latest = quota
		}
	}
	return latest
}
