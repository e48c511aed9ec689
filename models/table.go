package models

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"coagent8/models/internal/pricelist"
)

// To renew the built-in table, set PRICES_FROM to a path or URL (models.dev's by
// default) and PRICES_DATE to the day of its figures (today by default).
//
//go:generate go run ./internal/snapshot -out snapshot.json
//go:embed snapshot.json
var snapshotJSON []byte

var snapshot = sync.OnceValue(func() pricelist.List {
	var list pricelist.List
	_ = json.Unmarshal(snapshotJSON, &list) // A test holds that it decodes.
	return list
})

// Table is a price list at one moment. It never changes, and the zero value knows
// no price.
type Table struct {
	list    pricelist.List
	origin  string
	warning string
}

// Source says where the figures come from and of which day they are.
func (t Table) Source() string {
	if t.origin == "" {
		return "no price list"
	}
	return strings.TrimSpace(t.origin + " " + t.list.Date)
}

// Warnings says why these are not the prices that the user asked for.
func (t Table) Warnings() []string {
	if t.warning == "" {
		return nil
	}
	return []string{t.warning}
}

// Lookup finds the price for a model id as a CLI reports it. It never matches by
// prefix, since a longer name can cost many times as much.
func (t Table) Lookup(id string) Price {
	if price := t.find(listedNames(id)); price.Known() {
		return price
	}
	name, resold := makersName(id)
	price := t.find(listedNames(name))
	if resold {
		price.Match = min(price.Match, Approximate)
	}
	return price
}

func (t Table) find(names []string) Price {
	for _, name := range names {
		if rates, ok := t.list.Makers[name]; ok {
			return priceOf(rates, Exact)
		}
	}
	for _, name := range names {
		if rates, ok := t.list.Hosts[name]; ok {
			return priceOf(rates, Approximate)
		}
	}
	return Price{}
}

func priceOf(rates pricelist.Rates, match Match) Price {
	return Price{Match: match, Input: rates[0], Output: rates[1], CacheRead: rates[2], CacheWrite: rates[3]}
}

// listedNames returns the names under which id may be listed, nearest first. CLIs
// add a context size, an effort, a thinking mode or a date, and leave out "-preview".
func listedNames(id string) []string {
	names := []string{id}
	if open := strings.LastIndexByte(id, '['); open >= 0 && strings.HasSuffix(id, "]") {
		id = id[:open]
		names = append(names, id)
	}
	for _, isAdded := range []func(string) bool{isEffort, isThinking, isDate} {
		if dash := strings.LastIndexByte(id, '-'); dash >= 0 && isAdded(id[dash+1:]) {
			id = id[:dash]
			names = append(names, id)
		}
	}
	if id == "" {
		return nil
	}
	return append(names, id+"-preview")
}

func isEffort(word string) bool {
	return slices.Contains([]string{"low", "medium", "high", "xhigh", "max"}, word)
}

func isThinking(word string) bool { return word == "thinking" }

func isDate(word string) bool {
	return len(word) == len("YYYYMMDD") && strings.Trim(word, "0123456789") == ""
}
