package claude

import (
	"cmp"
	"slices"

	"coagent8/backends"
	"coagent8/internal/contract"
)

// defaultAlias is the entry of the plan's default, which the user's own choice
// of model outranks.
const defaultAlias = "default"

type catalogEntry struct {
	Value    string   `json:"value"`
	Resolved string   `json:"resolvedModel"`
	Efforts  []string `json:"supportedEffortLevels"`
}

// catalog turns the CLI's list of choices into one entry for each model, and
// returns the plan's default too.
func catalog(entries []catalogEntry) (models []contract.Model, planDefault string) {
	for _, entry := range entries {
		id := cmp.Or(entry.Resolved, entry.Value)
		if id == "" || id == defaultAlias {
			continue
		}
		at := slices.IndexFunc(models, func(model contract.Model) bool { return model.ID == id })
		if at < 0 {
			at, models = len(models), append(models, contract.Model{ID: id, Efforts: entry.Efforts})
		}
		switch entry.Value {
		case defaultAlias:
			planDefault = id
		case id, "":
		default:
			models[at].Aliases = append(models[at].Aliases, entry.Value)
		}
	}
	return models, planDefault
}

type account struct {
	Provider     string `json:"apiProvider"`
	TokenSource  string `json:"tokenSource"`
	APIKeySource string `json:"apiKeySource"`
	Subscription string `json:"subscriptionType"`
}

// billing is empty for a CLI that is signed out. A key outranks a subscription,
// as it does in the CLI.
func (a account) billing() backends.Billing {
	named := func(source string) bool { return source != "" && source != "none" }
	switch {
	case a.Provider != "" && a.Provider != "firstParty", a.TokenSource == "ANTHROPIC_AUTH_TOKEN":
		return backends.BillingProvider
	case named(a.APIKeySource), a.TokenSource == "apiKeyHelper":
		return backends.BillingAPIKey
	case named(a.TokenSource), a.Subscription != "":
		return backends.BillingSubscription
	}
	return ""
}
