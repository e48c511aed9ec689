package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
)

type catalogs struct {
	overview
	Backends []catalog `json:"backends"`
}

type catalog struct {
	condition
	DefaultModel *string `json:"default_model"`
	// Open says that ids outside Models may work too.
	Open    bool    `json:"open_catalog"`
	Models  []model `json:"models"`
	Omitted int     `json:"omitted_models"`
}

type model struct {
	ID          string        `json:"id"`
	Default     bool          `json:"default"`
	Aliases     []string      `json:"aliases"`
	Efforts     []string      `json:"efforts"`
	OutputUSD   *float64      `json:"output_usd_per_million"`
	Approximate bool          `json:"approximate"`
	Access      models.Access `json:"access"`
	// Reason is why the model asks or is denied.
	Reason *string `json:"reason"`
}

// Models reports each backend's models, and what the user's rules say of them.
func Models(found Findings, form Form) *result.Result {
	return present(catalogs{overview: found.overview(), Backends: each(found.Statuses, catalogOf)}, form)
}

// catalogOf puts the default first, where no cut loses it.
func catalogOf(s turn.Status) catalog {
	var entries []contract.Model
	if s.Fault == nil {
		entries = slices.Clone(s.Policy.Catalog)
		if usual := s.Policy.Default; usual != "" {
			entry := contract.Model{ID: usual}
			if at := slices.IndexFunc(entries, func(m contract.Model) bool { return m.ID == usual }); at >= 0 {
				entry = entries[at]
				entries = slices.Delete(entries, at, at+1)
			}
			entries = slices.Insert(entries, 0, entry)
		}
	}
	return catalog{
		condition: assess(s), DefaultModel: orNull(name(s.Policy.Default)), Open: s.Probe.OpenCatalog,
		Models: each(entries, func(entry contract.Model) model { return modelOf(s, entry) }),
	}
}

func modelOf(s turn.Status, entry contract.Model) model {
	price, ruling := s.Policy.Prices.Lookup(entry.ID), s.Policy.Judge(entry.ID)
	switch {
	case !s.Allowed:
		ruling = models.Ruling{Access: models.Deny, Reason: "routing.allowedBackends leaves its backend out"}
	case ruling.Access != models.Deny && !price.Known() && s.Policy.Governance.DailyLimitUSD != nil:
		ruling = models.Ruling{Access: models.Deny, Reason: "its price is unknown, and governance.dailyLimitUsd is set"}
	}
	m := model{
		ID: name(entry.ID), Default: entry.ID == s.Policy.Default, Aliases: each(entry.Aliases, name), Efforts: each(entry.Efforts, name),
		Approximate: price.Match == models.Approximate, Access: ruling.Access, Reason: orNull(sentence(ruling.Reason)),
	}
	if price.Known() {
		m.OutputUSD = &price.Output
	}
	return m
}

func (c catalogs) head() overview { return c.overview }

func (c catalogs) within(most int) report {
	names := backendsPerEntry * most
	return catalogs{overview: c.shortened(most), Backends: each(first(c.Backends, backendsPerEntry*most), func(one catalog) catalog {
		one.Omitted = max(0, len(one.Models)-most)
		one.Models = each(first(one.Models, most), func(m model) model {
			m.Aliases, m.Efforts = first(m.Aliases, names), first(m.Efforts, names)
			return m
		})
		return one
	})}
}

func (c catalogs) text() string {
	parts := []string{c.blockersText()}
	for _, one := range c.Backends {
		parts = append(parts, one.text())
	}
	if slices.ContainsFunc(c.Backends, func(one catalog) bool { return len(one.Models) > 0 }) {
		parts = append(parts, "OUTPUT is USD per million output tokens ("+c.Prices+"); ~ is approximate.\nA model that asks runs only if the user approves.")
	}
	return paragraphs(parts...)
}

func (c catalog) text() string {
	title := c.ID + ": " + c.State + "."
	switch {
	case c.Problem != nil && strings.Contains(c.Problem.Message, c.State+"."):
		title = c.ID + ": " + c.Problem.Message
	case c.Problem != nil:
		title += " " + c.Problem.Message
	case len(c.Models) == 0:
		title += " It lists no models; its own default runs."
	case c.Open:
		title += " Ids that it does not list may work too."
	}
	if len(c.Models) == 0 {
		return title
	}
	rows := slices.Insert(each(c.Models, model.row), 0, []string{"MODEL", "OUTPUT", "ACCESS", "EFFORTS", "ALIASES"})
	if c.Omitted > 0 {
		return title + "\n" + text.Table(rows) + "\n... and " + text.Count(c.Omitted, "more model")
	}
	return title + "\n" + text.Table(rows)
}

func (m model) row() []string {
	id, price, access := m.ID, "unknown", "runs"
	if m.Default {
		id += " (default)"
	}
	if m.OutputUSD != nil {
		price = fmt.Sprintf("%g", *m.OutputUSD)
	}
	if m.Approximate {
		price = "~" + price
	}
	switch m.Access {
	case models.Ask:
		access = "asks"
	case models.Deny:
		access = "denied"
	}
	return []string{id, price, access, cmp.Or(strings.Join(m.Efforts, ","), "-"), cmp.Or(strings.Join(m.Aliases, ","), "-")}
}
