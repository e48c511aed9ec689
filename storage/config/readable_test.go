package config_test

import (
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/storage/config"
)

func TestReadableTakesWholePaths(t *testing.T) {
	t.Parallel()
	for _, value := range []string{`"../shared"`, `"shared"`, `"$HOME/shared"`, `"~me/shared"`, `"~/src/*"`, `"C:shared"`} {
		_, err := load(t, `{"readable": [`+value+`]}`)
		if !contract.HasCode(err, contract.ConfigInvalid) || !strings.Contains(err.Error(), "such as ~/src/shared") {
			t.Errorf("%s: %v", value, err)
		}
	}
	for _, value := range []string{`"~/shared"`, `[""]`, `[1]`, `["C:\temp"]`} {
		if _, err := load(t, `{"readable": `+value+`}`); !contract.HasCode(err, contract.ConfigInvalid) {
			t.Errorf("%s: %v", value, err)
		}
	}
}

func TestARepositoryCannotSetReadable(t *testing.T) {
	t.Parallel()
	project, err := config.LoadProject(".coagent8.json", []byte(`{"readable": ["~"]}`))
	if err != nil || !strings.Contains(strings.Join(project.Warnings, "\n"), "readable") {
		t.Errorf("got %v and the warnings %q", err, project.Warnings)
	}
}
