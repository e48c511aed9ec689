package e2e

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const projectRoot = "../.."

func projectFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(projectRoot, name))
	must(t, err)
	return string(content)
}

// captures returns each match's first group, sorted, once each.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return sortedSet(found)
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// tableKeys returns the code spans in the first column of a section's tables.
func tableKeys(page, heading string) []string {
	_, section, _ := strings.Cut(page, "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	return captures("`([^`]+)`", strings.Join(captures(`(?m)^\| ([^|]+) \|`, section), " "))
}

type schemaNode struct {
	Ref        string                `json:"$ref"`
	Defs       map[string]schemaNode `json:"$defs"`
	Properties map[string]schemaNode
	Additional json.RawMessage `json:"additionalProperties"`
}

// keys lists the dotted paths of a schema's leaves.
func (n schemaNode) keys(root schemaNode, path string) (keys []string) {
	if n.Ref != "" {
		n = root.Defs[filepath.Base(n.Ref)]
	}
	if each := (schemaNode{}); json.Unmarshal(n.Additional, &each) == nil {
		return each.keys(root, path+"<id>.")
	}
	if len(n.Properties) == 0 {
		return []string{strings.TrimSuffix(path, ".")}
	}
	for name, child := range n.Properties {
		keys = append(keys, child.keys(root, path+name+".")...)
	}
	return sortedSet(keys)
}

func TestDocsListEveryToolArgument(t *testing.T) {
	t.Parallel()
	page := projectFile(t, "docs/tools.md")
	listed := decode[struct {
		Tools []struct {
			Name        string
			InputSchema schemaNode
		}
	}](t, string(world.New(t).MCP(world.MCPOptions{}).Request("tools/list", "").Result))
	equal(t, "tools", len(listed.Tools), 7)
	for _, tool := range listed.Tools {
		documented := tableKeys(page, tool.Name)
		if slices.Contains([]string{"consult", "review", "delegate"}, tool.Name) {
			documented = sortedSet(documented, tableKeys(page, "Shared by consult, review and delegate"))
		}
		equal(t, tool.Name, documented, slices.Sorted(maps.Keys(tool.InputSchema.Properties)))
	}
}

func TestDocsListEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	w, page := world.New(t), projectFile(t, "docs/command-line.md")
	documented := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z]+(?: [a-z]+)?)[^|]*\\|[^|]*\\|(.*)\\|$").FindAllStringSubmatch(page, -1) {
		if documented[row[1]] = captures("`(--[a-z-]+)`", row[2]); strings.Contains(row[2], "turn flags") {
			documented[row[1]] = sortedSet(documented[row[1]], tableKeys(page, "Turn flags"))
		}
	}
	actual := map[string][]string{}
	var visit func(path ...string)
	visit = func(path ...string) {
		help := exits(t, w.Run(slices.Concat(path, []string{"--help"})...), 0)
		children := helpSection(help, "Available Commands")
		if name := strings.Join(path, " "); len(children) == 0 || name == "completion" {
			flags := captures(`(?m)^ +(?:-\w, )?(--[a-z-]+)`, strings.Join(helpSection(help, "Flags"), ""))
			actual[name] = sortedSet(slices.DeleteFunc(flags, func(flag string) bool { return flag == "--help" }))
			return
		}
		for _, line := range children {
			visit(slices.Concat(path, strings.Fields(line)[:1])...)
		}
	}
	visit()
	delete(actual, "help")
	equal(t, "commands", documented, actual)
}

func TestDocsListEveryKeyCodeAndFooterLine(t *testing.T) {
	t.Parallel()
	page := projectFile(t, "docs/configuration.md")
	for heading, file := range map[string]string{"Keys": "config", "A repository's .coagent8.json": "project"} {
		root := decode[schemaNode](t, projectFile(t, "storage/config/"+file+".schema.json"))
		equal(t, heading, sortedSet(tableKeys(page, heading), []string{"$schema"}), sortedSet(root.keys(root, ""), []string{"$schema"}))
	}
	equal(t, "codes", tableKeys(projectFile(t, "docs/troubleshooting.md"), "Troubleshooting"),
		captures(`Code = "([A-Z_]+)"`, projectFile(t, "internal/contract/errors.go")))
	equal(t, "footer lines", tableKeys(projectFile(t, "docs/tools.md"), "Results"),
		captures(`"([A-Z][A-Za-z0-9]+:)"`, projectFile(t, "execution/result/footer.go")))
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := fs.Glob(os.DirFS(projectRoot), "docs/*.md")
	must(t, err)
	for _, page := range pages {
		contains(t, projectFile(t, "README.md"), "("+page+")")
	}
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md") {
		for _, link := range captures(`\]\(([^):]+)\)`, projectFile(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := projectFile(t, filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page))))
			headings := strings.ToLower(strings.Join(captures(`(?m)^#+ (.*)$`, target), "\n"))
			if anchors := strings.Split(strings.NewReplacer(" ", "-", ",", "").Replace(headings), "\n"); anchor != "" && !slices.Contains(anchors, anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}
