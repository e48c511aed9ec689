package config_test

import (
	"slices"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/storage/config"
)

func wantFault(t *testing.T, content string, err error, want string) {
	t.Helper()
	if !contract.HasCode(err, contract.ConfigInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("%q\n got %v\nwant %s", content, err, want)
	}
}

func TestPastedDebrisInAValueIsNamed(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		"make\u00a0test":          "holds an invisible character (U+00A0)",
		"make\u200b":              "holds an invisible character (U+200B)",
		`\u001b[32mmake\u001b[0m`: "holds a control character",
		`make\u0000`:              "holds a control character",
		`make\nsecond line`:       "holds a control character",
		`C:\tools\build`:          "holds a control character",
	} {
		for key, shape := range map[string]string{
			"allowedChecks[0]":            `{"allowedChecks": ["?"]}`,
			"governance.models.deny[0]":   `{"governance": {"models": {"deny": ["?"]}}}`,
			"backends.codex.defaultModel": `{"backends": {"codex": {"defaultModel": "?"}}}`,
		} {
			content := strings.Replace(shape, "?", value, 1)
			_, err := load(t, content)
			wantFault(t, content, err, key+": "+want)
		}
		for key, shape := range map[string]string{"checks[0]": `{"checks": ["?"]}`, "prepare": `{"prepare": "?"}`} {
			content := strings.Replace(shape, "?", value, 1)
			_, err := config.LoadProject("p.json", []byte(content))
			wantFault(t, content, err, key+": "+want)
		}
	}
}

func TestPastedDebrisAroundValuesIsNamed(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"```json\n{}\n```\n":       ":1:1: backticks are not JSON; if they are a Markdown code fence",
		"{\n\u00a0\"checks\": []}": ":2:1: here is an invisible character (U+00A0)",
	} {
		_, err := load(t, content)
		wantFault(t, content, err, want)
		_, err = config.LoadProject("p.json", []byte(content))
		wantFault(t, content, err, want)
	}
}

func TestUnusualTextThatIsMeantIsKept(t *testing.T) {
	t.Parallel()
	const emoji = "echo 👨\u200d💻 寂军 Дулу"
	got, err := config.LoadProject("p.json", []byte(
		"// a\u00a0note\n{\"remarks\": \"a\u00a0note\", "+`"checks": ["ls a\u00a0b", "`+emoji+`"]}`))
	if err != nil || !slices.Equal(got.Checks, []string{"ls a\u00a0b", emoji}) {
		t.Errorf("got %q, %v", got.Checks, err)
	}
}
