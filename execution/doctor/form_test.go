package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/storage/config"
)

type crowd struct{ backends, models, aliases, padding int }

func (c crowd) findings() (Findings, Installation) {
	pad := strings.Repeat(`é"`, c.padding)
	found := Findings{PriceSource: pad}
	settings := &config.Config{AllowedChecks: []string{pad}}
	for b := range c.backends {
		s := turn.Status{Traits: backends.Traits{ID: fmt.Sprint("cli", b)}, Allowed: true, Path: pad}
		for m := range c.models {
			entry := contract.Model{ID: fmt.Sprint("model-", m, pad), Efforts: []string{"low", "high"}}
			for a := range c.aliases {
				entry.Aliases = append(entry.Aliases, fmt.Sprint("alias-", a, pad))
			}
			s.Policy.Catalog, s.Policy.Default = append(s.Policy.Catalog, entry), entry.ID
		}
		found.Statuses, found.Warnings = append(found.Statuses, s), append(found.Warnings, "warning "+pad)
	}
	if c.padding > 0 {
		found.Blockers = []error{errors.New(pad), errors.New("nested")}
	}
	return found, Installation{Config: settings, Paths: config.Paths{Data: pad, File: pad}}
}

func TestToolResultsFitWhateverTheCatalogs(t *testing.T) {
	for _, c := range []crowd{{}, {3, 5, 1, 0}, {3, 1000, 2, 0}, {200, 3, 0, 0}, {2, 2, 3000, 0}, {3, 10, 3, 1000}} {
		found, installed := c.findings()
		for scope, report := range map[string]func(Form) *result.Result{
			"models": func(form Form) *result.Result { return Models(found, form) },
			"health": func(form Form) *result.Result { return Health(found, installed, form) },
		} {
			if summary := report(Summary).Page(); len(summary) > 3900 {
				t.Errorf("%s of %v: the summary has %d bytes", scope, c, len(summary))
			}
			if full := report(Full).Page(); len(full) > result.MaxCharacters || !json.Valid([]byte(full)) {
				t.Errorf("%s of %v: %d bytes that must be JSON", scope, c, len(full))
			}
		}
	}
}

func TestAShortenedCatalogKeepsDefaultsAndCountsTheRest(t *testing.T) {
	found, _ := crowd{backends: 3, models: 1000}.findings()
	summary := Models(found, Summary).Page()
	if strings.Count(summary, "model-999 (default)") != 3 || strings.Count(summary, "more models") != 3 || !strings.Contains(summary, "Notice: Shortened") {
		t.Errorf("summary:\n%s", summary)
	}
	var full catalogs
	if err := json.Unmarshal([]byte(Models(found, Full).Page()), &full); err != nil || !full.Truncated || len(full.Backends) != 3 {
		t.Fatalf("truncated %v, %d backends, %v", full.Truncated, len(full.Backends), err)
	}
	for _, one := range full.Backends {
		if !one.Models[0].Default || len(one.Models)+one.Omitted != 1000 {
			t.Errorf("%s lists %d and omits %d", one.ID, len(one.Models), one.Omitted)
		}
	}
	if rows := strings.Count(Models(found, Whole).Text(), "model-"); rows != 3000 {
		t.Errorf("the command line shows %d models", rows)
	}
}
