package acp

import (
	"path/filepath"
	"slices"
	"strings"
)

// projectConfig is what agents load from the folder that they start in. It can
// name hooks, plugins and servers, which the next round would run without asking.
// All of it counts for every agent: they read each other's, and a reviewer starts
// in the same folder.
const projectConfig = ".agent .agents .claude .codex .copilot .cursor .gemini .kimi .opencode .qwen " +
	".env .mcp.json opencode.json opencode.jsonc .vscode/mcp.json " +
	".github/agents .github/copilot .github/extensions .github/hooks .github/lsp.json .github/mcp.json"

// configuresAgent says whether a path under dir is in projectConfig, at any depth,
// or is where a link of such a name in dir leads.
func configuresAgent(dir, path string) bool {
	root, target := plainPath(dir), plainPath(path)
	inside := "/" + strings.TrimPrefix(target, root)
	return slices.ContainsFunc(strings.Fields(projectConfig), func(name string) bool {
		return strings.Contains(inside, "/"+name+"/") || strings.HasPrefix(target, plainPath(filepath.Join(dir, name)))
	})
}

// plainPath follows links as far as the path exists, and ends it with a slash. It
// drops what some systems ignore: case, and the dots and spaces that end a name.
func plainPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		return plainPath(parent) + plainNames(filepath.Base(path))
	}
	return plainNames(resolved)
}

func plainNames(path string) string {
	var plain strings.Builder
	for name := range strings.SplitSeq(strings.TrimSuffix(filepath.ToSlash(path), "/"), "/") {
		plain.WriteString(strings.ToLower(strings.TrimRight(name, ". ")) + "/")
	}
	return plain.String()
}
