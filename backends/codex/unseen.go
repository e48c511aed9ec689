package codex

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"strings"

	"coagent8/backends"
)

// maxRolloutRead bounds what is read after one request.
const maxRolloutRead = 8 << 20

// unseen finds the tool calls of which Codex makes no item: a command that its sandbox
// denies, a patch that does not fit, a poll. Only its rollout, the file in which it keeps the
// conversation, shows them. What cannot be read there goes uncounted.
type unseen struct {
	path   string
	offset int64
	// itemized says that an item has told of the calls since the last that were read.
	itemized bool
	asked    map[string]rolloutItem
}

type rolloutItem struct {
	Type      string          `json:"type"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Input     string          `json:"input"`
	Arguments string          `json:"arguments"`
	Output    json.RawMessage `json:"output"`
}

// follow passes over what earlier turns wrote.
func (u *unseen) follow(path string) {
	u.path, u.asked = path, map[string]rolloutItem{}
	if info, err := os.Stat(path); err == nil {
		u.offset = info.Size()
	}
}

// report is called after each model request.
func (u *unseen) report(use func(backends.ToolCall)) {
	file, err := os.Open(u.path)
	if err != nil {
		return
	}
	defer file.Close()
	lines, itemized := bufio.NewReader(io.NewSectionReader(file, u.offset, maxRolloutRead)), u.itemized
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			if len(line) == maxRolloutRead {
				u.offset += maxRolloutRead
			}
			return
		}
		u.offset += int64(len(line))
		var entry struct {
			Payload rolloutItem `json:"payload"`
		}
		_ = json.Unmarshal(line, &entry) // Another kind of line has no such type.
		switch found := entry.Payload; found.Type {
		case "function_call", "custom_tool_call":
			u.asked[found.CallID] = found
		case "function_call_output", "custom_tool_call_output":
			asked, known := u.asked[found.CallID]
			delete(u.asked, found.CallID)
			if u.itemized = false; known && !itemized {
				use(asked.call(found.Output))
			}
		}
	}
}

func (r rolloutItem) polls() bool {
	return r.Name == "wait" || r.Name == "sleep" || r.Name == "write_stdin" || strings.Contains(r.Input, "tools.write_stdin")
}

func (r rolloutItem) call(output json.RawMessage) backends.ToolCall {
	input := r.Input + r.Arguments
	var result strings.Builder
	for line := range strings.SplitSeq(string(output), `\n`) {
		if !strings.Contains(line, "Wall time") && !strings.Contains(line, "Chunk ID") {
			result.WriteString(line)
		}
	}
	if r.polls() {
		result.WriteString(r.CallID) // Time has passed, so it is no repeat.
	}
	doing := "calling " + r.Name + " with " + input
	if _, rest, found := strings.Cut(input, "tools."); found {
		doing = "calling " + rest
	}
	return backends.ToolCall{ID: r.CallID, Activity: shorten(doing, activityLength), Input: r.Name + input, Result: result.String(), Ended: true}
}
