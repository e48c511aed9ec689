package models

import (
	"slices"
	"testing"
)

func sampleCatalog() Catalog {
	efforts := []string{"low", "high"}
	return Catalog{
		{ID: "claude-usual", Aliases: []string{"usual", "claude-small"}, Efforts: efforts},
		{ID: "claude-small", Aliases: []string{"small"}},
		{ID: "claude-double"},
		{ID: "claude-dear", Aliases: []string{"dear"}},
		{ID: "claude-unpriced"},
		{ID: "gemini-pro-low", Efforts: efforts},
		{ID: "gemini-pro-high", Aliases: []string{"gemini-pro"}, Efforts: efforts},
	}
}

func TestCatalogResolves(t *testing.T) {
	for _, c := range []struct{ name, effort, want string }{
		{"USUAL", "", "claude-usual"},
		{"usual", "high", "claude-usual"},
		{"claude-small", "", "claude-small"}, // An id outranks another's alias.
		{"gemini-pro", "", "gemini-pro-high"},
		{"gemini-pro", "low", "gemini-pro-low"},
		{"gemini-pro-low", "high", "gemini-pro-high"},
		{"gemini-pro-low", "max", "gemini-pro-low"},
		{"claude", "", "claude"},
		{"Unlisted-low", "high", "Unlisted-low"},
		{"", "", ""},
	} {
		if got := sampleCatalog().Resolve(c.name, c.effort); got != c.want {
			t.Errorf("Resolve(%q, %q) = %q, want %q", c.name, c.effort, got, c.want)
		}
	}
}

func TestCatalogFindsEachOfItsNamesAndNoOther(t *testing.T) {
	catalog := sampleCatalog()
	if names := catalog.Names(); !slices.Contains(names, "dear") || !slices.Contains(names, "claude-dear") {
		t.Errorf("Names() = %q", names)
	}
	for _, name := range catalog.Names() {
		_, whole := catalog.Find(name)
		_, longer := catalog.Find(name + "-2")
		if !whole || longer {
			t.Errorf("%s: found %v, and with a suffix %v", name, whole, longer)
		}
	}
}

func TestCatalogKnowsItsKin(t *testing.T) {
	for name, want := range map[string]bool{"Claude-older": true, "dear[1m]": true, "gpt-5": false, "claudette": false, "": false} {
		if got := sampleCatalog().HasKin(name); got != want {
			t.Errorf("HasKin(%q) = %v", name, got)
		}
	}
}
