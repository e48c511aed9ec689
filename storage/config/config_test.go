package config_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage/config"
)

var builtIn = []string{"codex", "claude", "agy"}

func load(t *testing.T, content string) (*config.Config, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(file, builtIn)
}

func defaults() *config.Config {
	return &config.Config{
		Routing:    config.Routing{Strategy: "fixed"},
		Backends:   map[string]config.Backend{},
		Governance: config.Governance{AskAbovePrice: 20, PriceMultiplier: 2},
		Checks:     config.Checks{Baseline: true, Fence: true},
		Checkouts:  config.Checkouts{Carry: true, MaxGiB: 10},
		Limits:     config.Limits{Repeats: 12},
		Scripts:    config.Scripts{Mode: config.ScriptsDisabled},
	}
}

func differences(want, got *config.Config) string {
	return cmp.Diff(want, got, cmpopts.IgnoreUnexported(config.Config{}))
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/config.json")
	if err != nil {
		t.Fatal(err)
	}
	want := &config.Config{
		DefaultBackend: "gemini",
		Routing:        config.Routing{Strategy: "smart_quota", AllowedBackends: []string{"codex", "gemini"}},
		Backends: map[string]config.Backend{
			"codex": {
				Executable: "/opt/zoë/codex", DefaultModel: "small", PassEnv: []string{"GH_TOKEN"},
				Skills: &config.Skills{Installed: []string{"review"}, Disabled: []string{"delegate"}},
			},
			"gemini": {ACP: []string{"gemini", "--acp"}},
		},
		Governance: config.Governance{
			AskAbovePrice: 12.5, PriceMultiplier: 3, AskForDefault: true, DailyLimitUSD: new(0.0),
			Models: config.Models{Allow: []string{"a", "e", "g"}, Ask: []string{"b", "d", "f"}, Deny: []string{"c"}},
		},
		AllowedChecks: []string{"make && make test"},
		Checks:        config.Checks{Writable: []string{"~/.cache"}, PassEnv: []string{"DATABASE_URL", "AWS_*"}},
		Checkouts:     config.Checkouts{MaxGiB: 0.5},
		Limits:        config.Limits{MemoryMiB: 2048, ToolCalls: 300},
		Scripts:       config.Scripts{Mode: config.ScriptsDryRun},
		Readable:      []string{"~", "~/src/shared", "/opt/lib", `C:\src`},
		IssueURL:      "https://example.com/issues/new",
	}
	text := string(data)
	commented := "// mine\n/* all\nmine */" + strings.ReplaceAll(text, `"]`, `",]`) + "// the end"
	for name, content := range map[string]string{
		"plain":               text,
		"BOM and CRLF":        "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"comments and commas": commented,
		"CR":                  strings.ReplaceAll(commented, "\n", "\r"),
		"UTF-16LE":            inUTF16("\ufeff"+text, binary.LittleEndian),
		"UTF-16BE":            inUTF16("\ufeff"+text, binary.BigEndian),
		"UTF-16 without BOM":  inUTF16(text, binary.LittleEndian),
	} {
		got, err := load(t, content)
		if diff := differences(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestNothingSetGivesTheDefaults(t *testing.T) {
	t.Parallel()
	got, err := config.Load(filepath.Join(t.TempDir(), "missing", "config.json"), builtIn)
	if diff := differences(defaults(), got); err != nil || diff != "" {
		t.Errorf("a missing file: %v\n%s", err, diff)
	}
	for _, content := range []string{
		"", "\ufeff", " \r\n", "// later", "{}", `{"schemaVersion": 1.0, "routing": null, "backends": null, "governance": null}`,
		`{"routing": {"strategy": null, "allowedBackends": null}, "governance": {"askAbovePrice": null, "dailyLimitUsd": null}}`,
		`{"checks": null, "checkouts": {}}`, `{"checks": {"baseline": null, "fence": null}, "checkouts": {"carry": null, "maxGiB": null}}`,
	} {
		got, err := load(t, content)
		if diff := differences(defaults(), got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", content, err, diff)
		}
	}
}

func TestAnEmptyListOfBackendsIsNotUnset(t *testing.T) {
	t.Parallel()
	if got, err := load(t, `{"routing": {"allowedBackends": []}}`); err != nil || got.Routing.AllowedBackends == nil {
		t.Errorf("got %+v, %v", got.Routing, err)
	}
}

func TestFaultsNameFilePlaceAndCause(t *testing.T) {
	t.Parallel()
	for _, test := range [][2]string{
		{"{\r\n \"governance\": {\"askAbovePrice\": \"5\"}}", ":2:17: governance.askAbovePrice: must be a number, not a string"},
		{`{"governance": {"dailyLimit": 5}}`, `:1:17: governance.dailyLimit: is not a known key (did you mean "dailyLimitUsd"?)`},
		{`{"governance": {"dailyLimitUsd": -1}}`, ":1:17: governance.dailyLimitUsd: must be at least 0, not -1"},
		{`{"routing": {}, "routing": {}}`, ":1:17: routing: is given more than once"},
		{`{"routing": 1, "checks": 2}`, ":1:16: checks: must be an object"},
		{`{"schemaVersion": 2, "routing": []}`, ":1:2: schemaVersion is 2, but this coagent8 reads only version 1. Upgrade"},
		{`{"defaultBackend": "cdoex"}`, `:1:2: defaultBackend: "cdoex" is not a known backend (did you mean "codex"?)`},
		{`{"backends": {"gemini": {}}}`, `:1:15: backends.gemini: "gemini" is not a known backend (known: codex, claude, agy;`},
		{`{"routing": {"allowedBackends": ["agy", "x"]}}`, `:1:41: routing.allowedBackends[1]: "x" is not`},
		{`{"backends": {"a/b": {"acp": ["x"]}}}`, ":1:15: backends.a/b: cannot be a backend's id"},
		{`{"backends": {"a": {"acp": []}}}`, ":1:21: backends.a.acp: must not be empty"},
		{`{"backends": {"agy": {"passEnv": ["A=b"]}}}`, ":1:35: backends.agy.passEnv[0]: must be the name of a variable"},
		{`{"backends": {"agy": {"executable": "C:\tools"}}}`, ":1:23: backends.agy.executable: holds a control character"},
		{`{"checks": {"passEnv": ["$NPM_TOKEN"]}}`, ":1:25: checks.passEnv[0]: must be the name of one variable"},
		{`{"checks": {"passEnv": ["A,B"]}}`, ":1:25: checks.passEnv[0]: must be the name of one variable"},
		{`{"checks": {"passEnv": ["*"]}}`, ":1:25: checks.passEnv[0]: must be the name of one variable"},
		{`{"checks": {"fence": "false"}}`, ":1:13: checks.fence: must be a boolean, not a string"},
		{`{"checkouts": {"maxGB": 1}}`, `:1:16: checkouts.maxGB: is not a known key (did you mean "maxGiB"?)`},
		{`{"checkouts": {"maxGiB": -1}}`, ":1:16: checkouts.maxGiB: must be at least 0, not -1"},
		{`{"checkouts": {"maxGiB": 10737418240}}`, ":1:16: checkouts.maxGiB: must be at most 100000"},
		{`{"limits": {"memoryMiB": "2G"}}`, ":1:13: limits.memoryMiB: must be "},
		{`{"limits": {"memoryMiB": 4}}`, ":1:13: limits.memoryMiB: must be at least 64, not 4"},
		{`{"limits": {"memoryMiB": 4294967296}}`, ":1:13: limits.memoryMiB: must be at most"},
		{`{"limits": {"memoryMB": 512}}`, `:1:13: limits.memoryMB: is not a known key (did you mean "memoryMiB"?)`},
		{`{"limits": {"toolCalls": -1}}`, ":1:13: limits.toolCalls: must be at least 0, not -1"},
		{`{"limits": {"toolCalls": 1.5}}`, ":1:13: limits.toolCalls: must be "},
		{`{"limits": {"repeats": 1}}`, ":1:13: limits.repeats: must be at least 2, not 1"},
		{`{"é": "C:\Users"}`, ":1:7: this string is not valid"},
		{`{'a': 1}`, ":1:2: strings need straight double quotes"},
		{`{a: 1}`, ":1:2: invalid literal: a; keys and strings need double quotes"},
		{"# note\n{}", ":1:1: comments start with //"},
		{`{"a": 1`, ":1:8: the file ends too soon"},
		{"{\"a\": \"\xe9\"}", ":1:8: the text is neither UTF-8 nor UTF-16"},
		{"null", ":1:1: the document must be an object, not null"},
		{strings.Repeat("[", 100_000), " is too large or too deeply nested"},
	} {
		got, err := load(t, test[0])
		if !contract.HasCode(err, contract.ConfigInvalid) || !strings.Contains(err.Error(), "config.json"+test[1]) {
			t.Errorf("%.60s\n got %v\nwant %s", test[0], err, test[1])
		}
		if diff := differences(defaults(), got); diff != "" {
			t.Errorf("%.60s did not give the defaults:\n%s", test[0], diff)
		}
	}
}

func TestAnUnreadableFileIsNotEmpty(t *testing.T) {
	t.Parallel()
	if _, err := config.Load(t.TempDir(), builtIn); !contract.HasCode(err, contract.ConfigInvalid) {
		t.Errorf("a folder gave %v", err)
	}
}

func TestUnknownTopLevelKeysWarnAndDoNothing(t *testing.T) {
	t.Parallel()
	got, err := load(t, `{"Governance": {"askAbovePrice": 1}}`)
	const warning = `config.json:1:2: Governance: is not a known key (did you mean "governance"?). It is ignored.`
	if err != nil || len(got.Warnings) != 1 || !strings.HasSuffix(got.Warnings[0], warning) || got.Governance.AskAbovePrice != 20 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSettingsSayWhereEachValueCameFrom(t *testing.T) {
	t.Parallel()
	got, err := load(t, `{"defaultBackend": null, "governance": {"priceMultiplier": 2, "neverAsk": ["a"]},
		"checkouts": {"maxGiB": 0}, "checks": {"fence": false},
		"backends": {"x": {"acp": ["x", "https://me:hunter2@example.com"]}}}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []config.Setting{
		{Key: "defaultBackend", Value: "null"},
		{Key: "governance.askAbovePrice", Value: "20"},
		{Key: "governance.priceMultiplier", Value: "2", FromFile: true},
		{Key: "governance.models.allow", Value: `["a"]`, FromFile: true},
		{Key: "checks.passEnv", Value: "null"},
		{Key: "checks.baseline", Value: "true"},
		{Key: "checks.fence", Value: "false", FromFile: true},
		{Key: "checkouts.carry", Value: "true"},
		{Key: "checkouts.maxGiB", Value: "0", FromFile: true},
		{Key: "backends.x.acp", Value: `["x","https://me:[REDACTED]@example.com"]`, FromFile: true},
	} {
		if !slices.Contains(got.Settings(), want) {
			t.Errorf("%v is not among %v", want, got.Settings())
		}
	}
}

func TestLoadProject(t *testing.T) {
	t.Parallel()
	got, err := config.LoadProject("p.json", []byte("\ufeff"+`{"check": 1, "checks": ["npm test",], "prepare": "npm ci"} // ok`))
	want := config.Project{
		Checks: []string{"npm test"}, Prepare: "npm ci",
		Warnings: []string{`p.json:1:2: check: is not a known key (did you mean "checks"?). It is ignored.`},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	_, err = config.LoadProject("p.json", []byte(`{"checks": [" "]}`))
	if !contract.HasCode(err, contract.ConfigInvalid) || !strings.Contains(err.Error(), "p.json:1:13: checks[0]: must not be blank") {
		t.Errorf("a blank check gave %v", err)
	}
}

func TestARepositoryCannotSetTheUsersKeys(t *testing.T) {
	t.Parallel()
	_, err := config.LoadProject("p.json", []byte(`{"checks": {"passEnv": ["NPM_TOKEN"], "fence": false}}`))
	if !contract.HasCode(err, contract.ConfigInvalid) {
		t.Errorf("settings under checks gave %v", err)
	}
	got, err := config.LoadProject("p.json", []byte(`{"checkouts": {"carry": false}, "checks.fence": false, "passEnv": ["NPM_TOKEN"]}`))
	if err != nil || len(got.Warnings) != 3 || got.Checks != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLocate(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string][2]string{
		"COAGENT8_DIR=":          {home + "/.coagent8", home + "/.coagent8/config.json"},
		"coagent8_DIR=~/data":    {home + "/data", home + "/data/config.json"},
		"COAGENT8_CONFIG=~c.txt": {home + "/.coagent8", here + "/~c.txt"},
	} {
		got, err := config.Locate(security.Env{"HOME=" + home, "USERPROFILE=" + home, variable})
		if err != nil || got.File != filepath.Clean(want[1]) || got.State("a", "b") != filepath.Clean(want[0]+"/state/a/b") {
			t.Errorf("%s gave %+v, %v", variable, got, err)
		}
	}
	if _, err := config.Locate(nil); !contract.HasCode(err, contract.ConfigInvalid) {
		t.Errorf("no home gave %v", err)
	}
}

func FuzzLoadProject(f *testing.F) {
	for _, seed := range []string{`{"checks": ["a"], /* b */ "prepare": null}`, "\xff\xfe{\x00", "{\n\"a", "/*"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := config.LoadProject("p.json", data)
		if err != nil && (!contract.HasCode(err, contract.ConfigInvalid) || !strings.Contains(err.Error(), "p.json")) {
			t.Errorf("%q gave %v", data, err)
		}
	})
}
