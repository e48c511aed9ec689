// Package doctor builds the reports that run no turn: what is ready, which
// models there are, what was spent, and the draft of a bug report.
//
// Text is cleaned as it enters a report, so its JSON is as safe as its tables.
package doctor

import (
	"slices"

	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
)

// Findings are what the reports on backends are made from.
type Findings struct {
	Statuses []turn.Status
	// Blockers stop every turn, on whichever backend.
	Blockers []error
	// PriceSource names the prices in force, and their date.
	PriceSource string
	Warnings    []string
}

// overview is what both scopes say first.
type overview struct {
	// Ready says that a turn could run now.
	Ready    bool             `json:"ready"`
	Blockers []contract.Error `json:"blockers"`
	Prices   string           `json:"prices"`
	Warnings []string         `json:"warnings"`
	// Truncated says that some list was shortened to fit a tool's result.
	Truncated bool `json:"truncated"`
}

func (f Findings) overview() overview {
	o := overview{Blockers: []contract.Error{}, Prices: name(f.PriceSource), Warnings: each(f.Warnings, sentence)}
	for _, blocker := range f.Blockers {
		o.Blockers = append(o.Blockers, *problem(blocker))
	}
	o.Ready = len(f.Blockers) == 0 && slices.ContainsFunc(f.Statuses, func(s turn.Status) bool { return assess(s).Ready })
	return o
}

func (o overview) shortened(most int) overview {
	o.Truncated, o.Warnings = true, first(o.Warnings, (most+3)/4)
	return o
}

func (o overview) blockersText() string {
	var lines []string
	for _, blocker := range o.Blockers {
		lines = append(lines, string(blocker.Code)+": "+blocker.Message)
	}
	return bullets("No turn can run:", lines)
}

func problem(err error) *contract.Error {
	cleaned := *contract.AsError(err)
	cleaned.Message = sentence(cleaned.Message)
	return &cleaned
}

func name(untrusted string) string { return text.Clip(text.OneLine(security.Clean(untrusted)), 260) }

func sentence(untrusted string) string {
	return text.Clip(text.OneLine(security.Clean(untrusted)), 700)
}

// each never returns nil, which JSON would give as null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

func orNull(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}
