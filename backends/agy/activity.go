package agy

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
)

// toolCall reads a tool step's line again, for all of its parameters and its result.
func toolCall(s step, line []byte, dir string) backends.ToolCall {
	var whole struct {
		Step struct {
			Info json.RawMessage `json:"tool_info"`
		} `json:"step_update"`
	}
	_ = json.Unmarshal(line, &whole) // A call with no input is never a repeat.
	return backends.ToolCall{
		ID: s.Conversation + "/" + strconv.Itoa(s.Index), Activity: activity(s, dir), Command: s.ToolInfo.Parameters.CommandLine,
		Input: string(whole.Step.Info), Result: s.State, Ended: s.State == "DONE" || s.State == "ERROR",
	}
}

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
