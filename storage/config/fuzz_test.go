package config

import (
	"os"
	"slices"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/internal/jsonc"
)

// A file that loads can be edited, and then loads with the change.
func FuzzLoadAndEdit(f *testing.F) {
	sample, err := os.ReadFile("testdata/config.json")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		string(sample), "", "// a", "\xff\xfe{\x00}\x00", "\ufeff{\r\n\t\"governance\": null, // a\r\n}",
		`{"governance": {"models": {"allow": ["a", /* b */],},},}`,
	} {
		f.Add([]byte(seed))
	}
	builtIn := []string{"codex", "claude", "agy"}
	f.Fuzz(func(t *testing.T, data []byte) {
		before, err := parseConfig("c.json", data, builtIn)
		if err != nil {
			if !contract.HasCode(err, contract.ConfigInvalid) || !strings.Contains(err.Error(), "c.json") {
				t.Fatal(err)
			}
			return
		}
		file, err := jsonc.Parse(data)
		if err == nil {
			err = file.Append([]string{"governance", "models", "allow"}, "added")
		}
		if err != nil {
			t.Fatalf("%q loads, but cannot be edited: %v", data, err)
		}
		after, err := parseConfig("c.json", file.Bytes(), builtIn)
		if err != nil || !slices.Contains(after.Governance.Models.Allow, "added") || !slices.Equal(after.Governance.Models.Deny, before.Governance.Models.Deny) {
			t.Fatalf("%q became %q: %v", data, file.Bytes(), err)
		}
	})
}
