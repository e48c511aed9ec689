package models

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/storage/config"
)

// Policy applies the user's rules to one backend's models.
type Policy struct {
	Governance config.Governance
	Catalog    Catalog
	Prices     Table
	// Default is the id of the user's own default model, or "" if unknown.
	Default string
}

// Access is what the rules say of a model.
type Access string

// The kinds of access.
const (
	Allow Access = "allow"
	Ask   Access = "ask"
	Deny  Access = "deny"
)

// Ruling is the decision on one model.
type Ruling struct {
	Access Access
	// Reason completes "because", unless the model is allowed.
	Reason string
	// Rememberable says that an entry in the allow list would settle an Ask.
	Rememberable bool
}

// Judge applies the rules, in their order, to a resolved id.
func (p Policy) Judge(id string) Ruling {
	rules := p.Governance
	ask := func(format string, args ...any) Ruling {
		return Ruling{Access: Ask, Reason: fmt.Sprintf(format, args...), Rememberable: id != ""}
	}
	price, usual := p.Prices.Lookup(id), p.Prices.Lookup(p.Default)
	switch {
	case p.restricts(rules.Models.Deny, id):
		return Ruling{Access: Deny, Reason: "governance.models.deny lists it"}
	case p.restricts(rules.Models.Ask, id):
		return Ruling{Access: Ask, Reason: "governance.models.ask lists it"}
	case slices.ContainsFunc(rules.Models.Allow, func(entry string) bool { return p.same(entry, id) }):
	case id == "" && slices.ContainsFunc(p.Catalog, func(m contract.Model) bool {
		return p.restricts(slices.Concat(rules.Models.Deny, rules.Models.Ask), m.ID)
	}):
		return ask("the CLI does not say which that is, and governance.models restricts some of its models (set the backend's defaultModel)")
	case id == p.Default && rules.AskForDefault:
		return ask("governance.askForDefault is on")
	case id == p.Default:
	case !price.Known():
		return ask("its price is unknown")
	case price.Match == Approximate:
		return ask("its price is only approximate")
	case price.Output >= rules.AskAbovePrice:
		return ask("its price is at least %g (governance.askAbovePrice)", rules.AskAbovePrice)
	case usual.Known() && price.Output > 0 && price.Output >= rules.PriceMultiplier*usual.Output-roundingError:
		return ask("its price is at least %g times that of the default model, %s", rules.PriceMultiplier, p.Default)
	}
	return Ruling{Access: Allow}
}

// restricts reports whether a deny or ask list covers a model. An entry covers
// every spelling of it: with a date or a provider or without, and under any option or effort
// that the entry does not itself name. A list that permits is not so wide.
func (p Policy) restricts(list []string, id string) bool {
	id = strings.ToLower(id)
	makers, _ := makersName(id)
	spellings := slices.Concat(listedNames(id), listedNames(makers), listedNames(p.Catalog.Resolve(plain(id), "")), []string{p.Catalog.family(id)})
	return id != "" && slices.ContainsFunc(list, func(entry string) bool {
		resolved := p.Catalog.Resolve(entry, "")
		if entry == plain(entry) {
			resolved = plain(resolved)
		}
		if dash := strings.LastIndexByte(resolved, '-'); dash >= 0 && isDate(resolved[dash+1:]) {
			resolved = resolved[:dash]
		}
		return p.same(entry, id) || slices.ContainsFunc(spellings, func(spelling string) bool {
			return strings.EqualFold(spelling, entry) || strings.EqualFold(spelling, resolved)
		})
	})
}

// roundingError keeps 3 times 0.1 from being more than 0.3.
const roundingError = 1e-9

func (p Policy) same(a, b string) bool {
	return a != "" && strings.EqualFold(p.Catalog.Resolve(a, ""), p.Catalog.Resolve(b, ""))
}

// Below returns the model to run under an exclusive limit on the output price:
// the named one and no other, else the default, else the dearest that qualifies,
// of those with the effort if there are any.
func (p Policy) Below(limit float64, named, effort string) (string, error) {
	qualifies := func(id string) bool {
		price := p.Prices.Lookup(id)
		return price.Match == Exact && price.Output < limit
	}
	var qualifying []string
	for _, model := range p.Catalog {
		if qualifies(model.ID) && p.Judge(model.ID).Access != Deny {
			qualifying = append(qualifying, model.ID)
		}
	}
	slices.SortStableFunc(qualifying, func(a, b string) int { return cmp.Compare(p.Prices.Lookup(b).Output, p.Prices.Lookup(a).Output) })
	switch {
	case named != "" && qualifies(named):
		return named, nil
	case named == "" && qualifies(p.Default) && p.Judge(p.Default).Access != Deny:
		return p.Default, nil
	case named == "" && len(qualifying) > 0:
		hasEffort := func(id string) bool {
			entry, _ := p.Catalog.Find(id)
			return slices.Contains(entry.Efforts, effort)
		}
		return qualifying[max(0, slices.IndexFunc(qualifying, hasEffort))], nil
	}
	fault := "No listed model has an exact price"
	if named != "" {
		fault = fmt.Sprintf("%s (%s) does not have an exact price", named, p.Prices.Lookup(named).Describe())
	}
	advice := "Raise the limit, or leave it out."
	if len(qualifying) > 0 {
		for i, id := range qualifying {
			qualifying[i] = fmt.Sprintf("%s (%g)", id, p.Prices.Lookup(id).Output)
		}
		advice = "These do: " + text.List(qualifying, 12) + "."
	}
	return "", contract.Errorf(contract.PriceLimit, "%s below %g USD per million output tokens. %s", fault, limit, advice)
}
