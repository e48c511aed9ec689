package agy

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func TestRecognise(t *testing.T) {
	t.Parallel()
	const help = "Usage of agy:\n  --add-dir\n  --conversation ID\n  --disable-slash-commands\n  --input-format\n  --output-format\n"
	for _, c := range []struct {
		name, version, help, refusal string
		features                     []string
	}{
		{name: "1.3", version: "1.3.1\n", help: help + "  --sandbox\n  --effort  overrides your settings\n", features: []string{flagSandbox, flagEffort}},
		{name: "1.5", version: "1.5.18\n", help: help + "  --settings=JSON\n", features: []string{flagSettings}},
		{name: "single dashes", version: "1.4.10\n", help: strings.ReplaceAll(help+"  --settings\n", "--", "-"), features: []string{flagSettings}},
		{name: "longer flag", version: "2.0.0\n", help: help + "  --settings-file\n"},
		{name: "editor", version: "1.107.0\n1504c8cc\nx64\n", help: "Antigravity 1.107.0\n  -a --add <folder>\n", refusal: "editor"},
		{name: "old", version: "1.2.7\n", help: help, refusal: "too old"},
		{name: "flag gone", version: "1.9.0\n", help: strings.Replace(help, "--add-dir", "", 1), refusal: "--add-dir"},
		{name: "another program", version: "hello\n", refusal: "does not look like"},
	} {
		probe, err := recognise("agy", c.version, c.help)
		if c.refusal != "" {
			if codeIn(err) != contract.CLIUnsupported || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v, want CLI_UNSUPPORTED with %q", c.name, err, c.refusal)
			}
			continue
		}
		must(t, err)
		want := backends.Probe{Version: strings.TrimSpace(c.version), Features: c.features}
		if diff := cmp.Diff(want, probe, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestParseQuota(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 11, 21, 0, 0, 0, 0, time.UTC)
	report := func(groups string) string {
		return `{"status":"SUCCESS","command":{"name":"usage","data":{"groups":[` + groups + `]}}}`
	}
	const idle = `{"buckets":[{"remaining_fraction":1,"reset_time":"1970-01-01T00:00:00Z"}]}`
	const used = `{"buckets":[{"remaining_fraction":0.77,"reset_time":"2026-11-28T00:00:00Z"},{"remaining_fraction":0.75,"reset_time":"2026-11-21T05:00:00Z"}]}`
	for _, c := range []struct {
		name, text string
		want       *contract.Quota
		subscribed bool
	}{
		{"tightest window", report(used + "," + idle), &contract.Quota{Remaining: 0.75, ResetAt: now.Add(5 * time.Hour), MeasuredAt: now}, true},
		{"no window running", report(idle), &contract.Quota{Remaining: 1, MeasuredAt: now}, true},
		{"no fraction", report(`{"buckets":[{"id":"gemini-5h"}]}`), nil, true},
		{"no pools", report(""), nil, false},
		{"a model's answer", `{"status":"SUCCESS","response":"You have used 3%."}`, nil, false},
	} {
		got, subscribed := parseQuota(c.text, now)
		if diff := cmp.Diff(c.want, got); diff != "" || subscribed != c.subscribed {
			t.Errorf("%s: subscribed = %v (-want +got):\n%s", c.name, subscribed, diff)
		}
	}
}
