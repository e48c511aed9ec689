package models

import (
	"slices"
	"strings"

	"coagent8/internal/contract"
)

// Catalog is the models that one CLI lists.
type Catalog []contract.Model

// Find returns the entry with that id or alias, in any letter case.
func (c Catalog) Find(name string) (contract.Model, bool) {
	same := func(other string) bool { return strings.EqualFold(other, name) }
	at := slices.IndexFunc(c, func(m contract.Model) bool { return same(m.ID) })
	if at < 0 {
		at = slices.IndexFunc(c, func(m contract.Model) bool { return slices.ContainsFunc(m.Aliases, same) })
	}
	if at < 0 {
		return contract.Model{ID: name}, false
	}
	return c[at], true
}

// Resolve returns the id that runs for a name and an effort. Some catalogs list
// a model once for each effort, as in NAME-low and NAME-high.
func (c Catalog) Resolve(name, effort string) string {
	entry, _ := c.Find(name)
	if family := c.family(name); family != entry.ID && slices.Contains(entry.Efforts, effort) {
		if sibling, listed := c.Find(family + "-" + effort); listed {
			return sibling.ID
		}
	}
	return entry.ID
}

// family is an id without the effort that it ends in, if it does.
func (c Catalog) family(id string) string {
	entry, _ := c.Find(id)
	for _, own := range entry.Efforts {
		if family, ok := strings.CutSuffix(entry.ID, "-"+own); ok {
			return family
		}
	}
	return entry.ID
}

// OwnEffort is the effort that an id ends in. An alias has none.
func (c Catalog) OwnEffort(name string) string {
	entry, _ := c.Find(name)
	if !strings.EqualFold(entry.ID, name) {
		return ""
	}
	return strings.TrimPrefix(entry.ID[len(c.family(name)):], "-")
}

// Efforts lists those that any model has.
func (c Catalog) Efforts() []string {
	var efforts []string
	for _, model := range c {
		for _, effort := range model.Efforts {
			if !slices.Contains(efforts, effort) {
				efforts = append(efforts, effort)
			}
		}
	}
	return efforts
}

// Names lists every id and alias.
func (c Catalog) Names() []string {
	var names []string
	for _, model := range c {
		names = append(append(names, model.ID), model.Aliases...)
	}
	return names
}

// HasKin reports whether some id starts with the same word as name, as the ids
// of one maker do.
func (c Catalog) HasKin(name string) bool {
	maker, _, _ := strings.Cut(strings.ToLower(plain(name)), "-")
	return slices.ContainsFunc(c.Names(), func(other string) bool {
		first, _, _ := strings.Cut(strings.ToLower(other), "-")
		return first == maker
	})
}

// plain drops an option such as [1m], which selects no other model.
func plain(name string) string {
	before, _, _ := strings.Cut(name, "[")
	return before
}
