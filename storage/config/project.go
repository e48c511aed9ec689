package config

import (
	_ "embed"
	"strings"
	"sync"

	"coagent8/internal/jsonc"
	"coagent8/internal/schema"
)

//go:embed project.schema.json
var projectSchemaSource []byte

var projectSchema = sync.OnceValue(func() *schema.Schema { return schema.New(projectSchemaSource) })

// Project is a repository's .coagent8.json. Its commands come from the
// repository, so they run only with the user's approval.
type Project struct {
	// Checks are command lines that must pass.
	Checks []string `json:"checks"`
	// Prepare is a command line that readies a private checkout, or "".
	Prepare string `json:"prepare"`
	// Tests are patterns for test files that no convention covers, and Protect for what a worker may not change.
	Tests   []string `json:"tests"`
	Protect []string `json:"protect"`
	// Warnings are sentences about what the file holds in vain.
	Warnings []string `json:"-"`
}

// LoadProject reads the content of a .coagent8.json, which messages call name.
// A fault gives CONFIG_INVALID, beside a Protect that is not nil if the file seems to have one.
func LoadProject(name string, data []byte) (Project, error) {
	project, err := loadProject(name, data)
	if err != nil && strings.Contains(jsonc.FromUTF16(data), `"protect"`) {
		project.Protect = []string{}
	}
	return project, err
}

func loadProject(name string, data []byte) (Project, error) {
	doc, err := parseDocument(name, data)
	if err != nil {
		return Project{}, err
	}
	var project Project
	if project.Warnings, err = doc.decode(projectSchema(), &project); err != nil {
		return Project{}, err
	}
	return project, nil
}
