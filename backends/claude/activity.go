package claude

import (
	"path/filepath"
	"strings"

	"coagent8/backends"
	"coagent8/internal/text"
)

// activityLimit bounds the description of a tool call, in bytes.
const activityLimit = 200

func (p *progress) toolUse(use block) {
	doing := describeTool(use.Name, use.Input.toolInput, p.turn.Dir)
	p.activity(doing)
	call := backends.ToolCall{ID: use.ID, Activity: doing, Input: use.Name + string(use.Input.whole), Command: use.Input.Command}
	if call.Command != "" {
		call.Input = call.Command // The model words its description anew each time.
	}
	// Giving the answer is no work.
	if use.Name == structuredTool {
		p.answering = use.ID
	} else {
		p.turn.Use(call)
	}
}

func (p *progress) toolResults(message modelMessage) {
	for _, result := range message.Content {
		if result.Type == "tool_result" && result.CallID != p.answering {
			p.turn.Use(backends.ToolCall{ID: result.CallID, Result: string(result.Result), Ended: true})
		}
	}
}

// describeTool says in one short line what a tool call does.
func describeTool(name string, input toolInput, dir string) string {
	var line string
	switch name {
	case "Read":
		line = "reading " + shortPath(input.FilePath, dir)
	case "Edit", "Write":
		line = "editing " + shortPath(input.FilePath, dir)
	case "Bash":
		line = "running " + input.Command
	case "Grep":
		line = "searching for " + input.Pattern
	case "Glob":
		line = "listing " + input.Pattern
	case structuredTool:
		return "giving the answer"
	default:
		line = "calling " + name
	}
	if input.Path != "" && input.Path != dir {
		line += " in " + shortPath(input.Path, dir)
	}
	return excerpt(line, activityLimit)
}

func shortPath(path, dir string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}

// excerpt returns the start of a text on one line. It cuts only at white space,
// because part of a secret would escape redaction.
func excerpt(line string, limit int) string {
	line = text.OneLine(line)
	if len(line) <= limit {
		return line
	}
	return line[:max(strings.LastIndexByte(line[:limit], ' '), 0)] + "..."
}
