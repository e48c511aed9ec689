// Package models knows what models cost, which of them a call may use, and what
// has been spent. Every figure is a list price in USD, and so an estimate.
package models

import (
	"strconv"
	"strings"

	"coagent8/internal/contract"
)

// Match says how well a price fits the model that was looked up.
type Match int

const (
	// Unknown means that there is no price. That is not the same as free.
	Unknown Match = iota
	// Approximate is one host's price for a model that its maker does not sell.
	Approximate
	// Exact is the maker's own price.
	Exact
)

func (m Match) String() string {
	switch m {
	case Exact:
		return "exact"
	case Approximate:
		return "approximate"
	default:
		return "unknown"
	}
}

// Price holds a model's rates in USD per million tokens. A cache rate that the
// list does not give is the input rate.
type Price struct {
	Match                                Match
	Input, Output, CacheRead, CacheWrite float64
}

// Known reports whether there is a price, exact or approximate.
func (p Price) Known() bool { return p.Match != Unknown }

// Describe words the output rate, by which models are compared.
func (p Price) Describe() string {
	if !p.Known() {
		return "price unknown"
	}
	rate := strconv.FormatFloat(p.Output, 'f', -1, 64) + " USD per million output tokens"
	if p.Match == Approximate {
		return "about " + rate
	}
	return rate
}

// Cost returns what usage costs in USD. It means nothing unless the price is
// Known. Long-context rates are left out: they depend on the size of each
// request, which a turn's totals do not tell.
func (p Price) Cost(usage contract.Usage) float64 {
	cached, written := float64(max(usage.Cached, 0)), float64(max(usage.CacheWrite, 0))
	fresh := max(float64(usage.Input)-cached-written, 0)
	return (fresh*p.Input + cached*p.CacheRead + written*p.CacheWrite + float64(max(usage.Output, 0))*p.Output) / 1e6
}

// Dollars writes an amount with no unit and no exponent: to the cent, or to two
// significant digits if that is finer.
func Dollars(amount float64) string {
	_, exponent, _ := strings.Cut(strconv.FormatFloat(amount, 'e', 1, 64), "e")
	decimals := 2
	if power, _ := strconv.Atoi(exponent); power < -1 {
		decimals = 1 - power
	}
	return strconv.FormatFloat(amount, 'f', decimals, 64)
}
