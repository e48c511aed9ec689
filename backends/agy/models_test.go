package agy

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/internal/contract"
)

const listing = "Fetching available models...\n" +
	"gemini-3.8-flash-high\tFlash (High)\r\ngemini-3.8-flash-medium\tFlash (Medium)\ngemini-3.8-flash-low\tFlash (Low)\n" +
	"claude-opus-4-6-thinking\tOpus\ngpt-oss-120b-medium\tGPT-OSS\n"

func TestCatalogGroupsEfforts(t *testing.T) {
	t.Parallel()
	three := []string{"low", "medium", "high"}
	want := []contract.Model{
		{ID: "gemini-3.8-flash-high", Efforts: three},
		{ID: "gemini-3.8-flash-medium", Efforts: three, Aliases: []string{"gemini-3.8-flash"}},
		{ID: "gemini-3.8-flash-low", Efforts: three},
		{ID: "claude-opus-4-6-thinking"},
		{ID: "gpt-oss-120b-medium", Efforts: []string{"medium"}, Aliases: []string{"gpt-oss-120b"}},
	}
	if diff := cmp.Diff(want, parseCatalog(listing)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEffortNeverConflictsWithTheModel(t *testing.T) {
	t.Parallel()
	probe := backends.Probe{Models: parseCatalog(listing), Features: []string{flagEffort}}
	for _, c := range []struct{ model, effort, want string }{
		{"", "", ""},
		{"", "low", "--effort low"},
		{"gemini-3.8-flash-high", "", "--model gemini-3.8-flash-high"},
		{"gemini-3.8-flash-high", "low", "--model gemini-3.8-flash-low"},
		{"gemini-3.8-flash", "", "--model gemini-3.8-flash-medium"},
		{"gemini-3.8-flash", "high", "--model gemini-3.8-flash-high"},
		{"unlisted-high", "low", "--model unlisted-low"},
		{"unlisted", "low", "--model unlisted --effort low"},
		{"gemini-3.8-flash-high", "max", "MODEL_UNAVAILABLE"},
		{"claude-opus-4-6-thinking", "low", "MODEL_UNAVAILABLE"},
	} {
		args, err := modelArgs(backends.Turn{Model: c.model, Effort: c.effort, Probe: probe})
		got := strings.Join(args, " ")
		if err != nil {
			got = string(codeIn(err))
		}
		if got != c.want {
			t.Errorf("model %q at effort %q gives %q, want %q", c.model, c.effort, got, c.want)
		}
	}
}
