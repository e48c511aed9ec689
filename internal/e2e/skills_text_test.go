package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/schema"
	"coagent8/skills"
)

// toolSchemas returns the input schemas that the built server lists.
func toolSchemas(t *testing.T, w *world.World) map[string]json.RawMessage {
	t.Helper()
	listed := decode[struct {
		Tools []struct {
			Name        string
			InputSchema json.RawMessage
		}
	}](t, string(w.MCP(world.MCPOptions{}).Request("tools/list", "{}").Result))
	schemas := map[string]json.RawMessage{}
	for _, tool := range listed.Tools {
		schemas[tool.Name] = tool.InputSchema
	}
	return schemas
}

type toolProperties struct {
	Properties map[string]struct {
		Enum        []string
		Description string
	}
}

// Whatever a skill sets as code is a call, a command, a name from its own tool's
// schema, or a word that results are made of.
func TestSkillsNameOnlyWhatExists(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	configure(w, scriptsOn)
	exits(t, w.Run("skills", "install", "--clients=codex", "--yes"), 0)
	schemas := toolSchemas(t, w)
	published, err := os.ReadFile("../../docs/result.schema.json")
	must(t, err)
	codes, err := os.ReadFile("../contract/errors.go")
	must(t, err)
	resultWords := []string{
		"CoAgent8:", "Verdict:", "Outcome:", "Check:", "Changed:", "Notice:", "Warning:", "Pending:", "Member:", "Tests:", "Winner:", "Proof:", "Call:", "[P1] a.go:3", ".coagent8.json",
	}
	for _, name := range skills.Known() {
		own := strings.TrimPrefix(name, "coagent8-")
		text := w.Read(skillFile(w.Home+"/.codex", own))
		if !regexp.MustCompile(`^---\nname: ` + name + `\ndescription: [^:#\n]{50,1000}\n---\n`).MatchString(text) {
			t.Errorf("%s has no plain front matter", name)
		}
		known := slices.Clone(resultWords)
		tools := []string{own}
		if own == "doctor" {
			tools = append(tools, "consult") // It says where a model's id comes from.
		}
		for _, tool := range tools {
			for argument, property := range decode[toolProperties](t, string(schemas[tool])).Properties {
				known = append(append(append(known, argument), property.Enum...), strings.Fields(strings.ReplaceAll(property.Description, ",", " "))...)
			}
		}
		calls := 0
		for _, match := range regexp.MustCompile("`([^`]+)`|(?m)^    (.+)$").FindAllStringSubmatch(text, -1) {
			code := match[1] + match[2]
			switch first, rest, _ := strings.Cut(code, " "); {
			case strings.HasPrefix(rest, "{") && schemas[first] != nil:
				calls++
				for argument := range decode[map[string]json.RawMessage](t, rest) {
					if _, ok := decode[toolProperties](t, string(schemas[first])).Properties[argument]; !ok {
						t.Errorf("%s: %s has no argument %s", name, first, argument)
					}
				}
				if faults := schema.New(schemas[first]).Check([]byte(rest)); faults != nil {
					t.Errorf("%s: %s: %v", name, code, faults)
				}
			case first == "coagent8":
				if help := w.Run(append(strings.Fields(rest), "--help")...); !strings.Contains(help.Stdout, "Usage:\n  "+code) {
					t.Errorf("%s: there is no command %q", name, code)
				}
			case strings.Contains(string(codes), `Code = "`+code+`"`):
			case schemas[code] == nil && !slices.Contains(known, code) && !isResultValue(string(published), code):
				t.Errorf("%s: %q names nothing", name, code)
			}
		}
		if calls == 0 {
			t.Errorf("%s shows no call", name)
		}
	}
}

// isResultValue finds a state, verdict or outcome in the result's schema.
func isResultValue(published, word string) bool {
	return regexp.MustCompile(`"enum":\s*\[[^\]]*"` + regexp.QuoteMeta(word) + `"`).MatchString(published)
}
