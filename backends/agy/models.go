package agy

import (
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/internal/contract"
)

// efforts are the endings that make an id one of a family, weakest first. agy
// lists FAMILY-EFFORT for each effort, and refuses such an id beside a
// different --effort.
func efforts() []string { return []string{"minimal", "low", "medium", "high", "xhigh", "max"} }

// splitID returns an id's family and effort, or the id and "" if it has none.
func splitID(id string) (family, effort string) {
	if i := strings.LastIndex(id, "-"); i > 0 && slices.Contains(efforts(), id[i+1:]) {
		return id[:i], id[i+1:]
	}
	return id, ""
}

// parseCatalog reads the "id<TAB>label" lines of `agy models`. Each id gets the
// efforts of its family, and the family's name is an alias of its middle one.
func parseCatalog(text string) []contract.Model {
	var ids []string
	for line := range strings.Lines(text) {
		id, _, listed := strings.Cut(line, "\t")
		if id = strings.TrimSpace(id); listed && id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	var models []contract.Model
	for _, id := range ids {
		model := contract.Model{ID: id}
		family, own := splitID(id)
		for _, effort := range efforts() {
			if slices.Contains(ids, family+"-"+effort) {
				model.Efforts = append(model.Efforts, effort)
			}
		}
		if own != "" && own == model.Efforts[len(model.Efforts)/2] && !slices.Contains(ids, family) {
			model.Aliases = []string{family}
		}
		models = append(models, model)
	}
	return models
}

// modelArgs returns the flags that select a turn's model and effort.
func modelArgs(turn backends.Turn) ([]string, error) {
	i := slices.IndexFunc(turn.Probe.Models, func(m contract.Model) bool {
		return m.ID == turn.Model || slices.Contains(m.Aliases, turn.Model)
	})
	if i >= 0 {
		id, err := sibling(turn.Probe.Models[i], turn.Effort)
		return []string{"--model", id}, err
	}

	var args []string
	family, own := splitID(turn.Model)
	switch {
	case own != "" && turn.Effort != "":
		// The id may be newer than the probe. If it is wrong, agy says so.
		return []string{"--model", family + "-" + turn.Effort}, nil
	case turn.Model != "":
		args = []string{"--model", turn.Model}
	}
	if turn.Effort == "" {
		return args, nil
	}
	if !slices.Contains(turn.Probe.Features, flagEffort) {
		return nil, contract.Errorf(contract.ModelUnavailable,
			"%s %s takes an effort only with one of its listed models. Name one, or leave the effort out.", title, turn.Probe.Version)
	}
	return append(args, flagEffort, turn.Effort), nil
}

// sibling returns the id that runs a listed model at an effort.
func sibling(model contract.Model, effort string) (string, error) {
	switch {
	case effort == "":
		return model.ID, nil
	case len(model.Efforts) == 0:
		return "", contract.Errorf(contract.ModelUnavailable,
			"The model %s has no choice of effort. Leave the effort out.", model.ID)
	case !slices.Contains(model.Efforts, effort):
		return "", contract.Errorf(contract.ModelUnavailable,
			"The model %s has no effort %q. Choose one of: %s.", model.ID, effort, strings.Join(model.Efforts, ", "))
	}
	family, _ := splitID(model.ID)
	return family + "-" + effort, nil
}
