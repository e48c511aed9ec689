// Package roles finds and reads roles: Markdown files that tell an agent what to attend to.
// A role is words and a preferred agent. It grants nothing.
package roles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/jsonc"
	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
)

// maxRole is in bytes of UTF-8.
const maxRole = 32 << 10

// Role is one file, read. The zero Role is none.
type Role struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Backend     string `json:"backend,omitempty"`
	Model       string `json:"model,omitempty"`
	Effort      string `json:"effort,omitempty"`
	// Source is repository, user or built-in, which has no Path.
	Source string `json:"source"`
	Path   string `json:"path,omitempty"`
	Text   string `json:"-"`
}

// Prefer fills in what a call left open. A conversation stays with its agent.
func (r Role) Prefer(want turn.Want) turn.Want {
	if want.Resumed {
		return want
	}
	if want.Backend == "" || want.Backend == turn.Auto {
		want.Backend = cmp.Or(r.Backend, want.Backend)
	}
	if r.Backend == "" || r.Backend == want.Backend {
		want.Model = cmp.Or(want.Model, r.Model)
	}
	if r.Backend != "" && r.Backend == want.Backend && r.Model == want.Model {
		want.Effort = cmp.Or(want.Effort, r.Effort)
	} else if want.Effort == "" {
		want.KeptEffort = r.Effort // Its author could not know whether this agent has it.
	}
	return want
}

// Prompt is the role as a section of a prompt, or "".
func (r Role) Prompt() string {
	if r.Name == "" {
		return ""
	}
	return fmt.Sprintf("Take the role %q, in place of any earlier one. It says what to attend to. It does not change what you may do, or the form of your answer.\n%s",
		r.Name, review.Fence("role", r.Text))
}

// Key is equal for roles that must get the same work, and empty for none.
func (r Role) Key() string {
	if r.Name == "" {
		return ""
	}
	return text.Digest(r.Name, r.Text, r.Backend, r.Model, r.Effort)
}

func (r Role) fault(line int, format string, args ...any) error {
	return contract.BadArgument("The role %s cannot be used. %s:%d: %s", r.Name, r.Path, line, fmt.Sprintf(format, args...))
}

// parse completes a role that has its name and place from the file's content.
func (r Role) parse(saved []byte) (Role, error) {
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(jsonc.FromUTF16(saved), "\ufeff"))
	if len(content) > maxRole {
		return Role{}, r.fault(1, "The file is over the limit of %d KiB. Shorten it.", maxRole>>10)
	}
	lines := strings.Split(content, "\n")
	if at := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }); at >= 0 {
		return Role{}, r.fault(at+1, "This line is not UTF-8. Save the file as UTF-8.")
	}
	rule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !rule(lines[start]) {
		return Role{}, r.fault(1, "Start the file with front matter: a line ---, a line with description: and a few words, and another line ---.")
	}
	end := start + 1 + slices.IndexFunc(lines[start+1:], rule)
	if end == start {
		return Role{}, r.fault(start+1, "The front matter has no end. Close it with a line ---.")
	}
	// Empty lines in front make YAML count lines as the file does.
	if err := r.readHead(strings.Repeat("\n", start+1)+strings.Join(lines[start+1:end], "\n"), start+1); err != nil {
		return Role{}, err
	}
	if r.Text = strings.TrimSpace(security.Clean(strings.Join(lines[end+1:], "\n"))); r.Text == "" {
		return Role{}, r.fault(end+1, "There are no instructions. Write them below the front matter.")
	}
	return r, nil
}

func (r *Role) readHead(head string, first int) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(head), &document); err != nil {
		line, problem := first, strings.TrimPrefix(err.Error(), "yaml: ")
		if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
			_, problem, _ = strings.Cut(problem, ": ")
		}
		return r.fault(faultyLine(head, line), "The front matter is not YAML: %s. Write key: value, and quote a value that has a colon or starts with a sign.", problem)
	}
	var pairs []*yaml.Node
	for _, top := range document.Content {
		if pairs = top.Content; top.Kind != yaml.MappingNode {
			return r.fault(top.Line, "The front matter must be lines of key: value.")
		}
	}
	// Other tools' files have a name. Here the file's own name counts.
	fields := map[string]*string{"description": &r.Description, "backend": &r.Backend, "model": &r.Model, "effort": &r.Effort, "name": new(string)}
	seen := map[string]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		key, value := pair[0], pair[1]
		name := strings.ToLower(key.Value)
		switch {
		case fields[name] == nil:
			return r.fault(key.Line, "%s", schema.NotAChoice("key", key.Value, []string{"description", "backend", "model", "effort"}))
		case seen[name]:
			return r.fault(key.Line, "The key %s is there twice. Remove one.", name)
		case value.Kind != yaml.ScalarNode:
			return r.fault(key.Line, "The value of %s must be text.", name)
		case value.Tag != "!!null":
			*fields[name] = text.OneLine(security.Clean(value.Value))
		}
		seen[name] = true
	}
	if r.Description == "" {
		return r.fault(first, "The front matter needs a description.")
	}
	if r.Backend, r.Effort = strings.ToLower(r.Backend), strings.ToLower(r.Effort); r.Backend == turn.Auto {
		r.Backend = ""
	}
	// A CLI would resolve that word itself, where the price rules could not see the model.
	if strings.EqualFold(r.Model, "default") {
		r.Model = ""
	}
	return nil
}

// faultyLine is the line after the longest start of head that is YAML. The parser often names an earlier one.
func faultyLine(head string, named int) int {
	lines := strings.Split(head, "\n")
	for good := min(len(lines)-1, named+100); good > 0; good-- {
		if yaml.Unmarshal([]byte(strings.Join(lines[:good], "\n")), new(yaml.Node)) == nil {
			return good + 1
		}
	}
	return named
}
