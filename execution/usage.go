package execution

import (
	"coagent8/execution/doctor"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

// UsageRequest asks what was spent, in every workspace.
type UsageRequest struct {
	// Days counts today as the first.
	Days int
}

// Usage sums the ledger by day, backend and model.
func (e *Engine) Usage(request UsageRequest) *result.Result {
	switch {
	case request.Days < 1:
		return result.Failure(contract.BadArgument("The number of days must be at least 1, which is today."))
	case e.services.NoDataDir != nil:
		return result.Failure(e.services.NoDataDir)
	}
	summary, err := e.services.Ledger.Sum(request.Days)
	if err != nil {
		return result.Failure(contract.Errorf(contract.HistoryError, "The usage records cannot be read: %v. Mend or remove that path.", err))
	}
	spent := doctor.Spending{Days: request.Days, Summary: summary}
	spent.TodayUSD, _ = e.services.Ledger.SpentToday() // Sum has read the same log, and counts what it skipped.
	if settings, err := e.services.LoadConfig(); err != nil {
		spent.Warnings = []string{"The daily limit is unknown: " + contract.AsError(err).Message}
	} else {
		spent.DailyLimitUSD = settings.Governance.DailyLimitUSD
	}
	return doctor.Usage(spent)
}
