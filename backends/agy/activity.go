package agy

import (
	"cmp"
	"path/filepath"
	"strings"

	"coagent8/backends/internal/wire"
)

// activity says in one line what a tool step does, or that it was refused.
func activity(s step, dir string) string {
	p := s.ToolInfo.Parameters
	path := cmp.Or(p.AbsolutePath, p.Path, p.TargetFile, p.DirectoryPath)
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		path = filepath.ToSlash(relative)
	}
	var line string
	switch s.Tool {
	case "view_file", "read_file":
		line = "reading " + path
	case "write_to_file", "replace_file_content", "multi_replace_file_content", "write_file", "edit_file":
		line = "editing " + path
	case "list_dir":
		line = "listing " + path
	case "grep_search", "find_by_name":
		line = "searching for " + cmp.Or(p.Query, p.Pattern, "files")
	case "run_command":
		line = "running " + p.CommandLine
	default:
		line = "using " + cmp.Or(s.Tool, "a tool") + " " + path
	}
	if s.State == "ERROR" {
		outcome := "failed: "
		if strings.Contains(strings.ToLower(s.ToolInfo.Error.Message), "denied") {
			outcome = "refused: "
		}
		line = outcome + line
	}
	return wire.Clip(line, 160)
}
