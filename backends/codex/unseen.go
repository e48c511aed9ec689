package codex

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"coagent8/backends"
)

// maxRolloutRead bounds what is read after one request.
const maxRolloutRead = 8 << 20

// varying matches what differs between two equal results, in Codex's text and in its JSON.
var varying = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(Wall time|Chunk ID|wall_time_seconds|chunk_id)[\\": ]+[\w.+-]+`)
})

// unseen finds the tool calls of which Codex makes no item: a command that its sandbox
// denies at once, a patch that does not fit, a poll. Only its rollout, the file in which it
// keeps the conversation, shows them. What cannot be read there goes uncounted.
type unseen struct {
	path   string
	offset int64
	asked  map[string]rolloutItem
	// items have told of the calls since the last that were read.
	items []backends.ToolCall
	// One denied command has an item when it is slow and none when it is quick. So that it
	// stays the same call, what the rollout words as written is reported as told.
	written, told backends.ToolCall
}

type rolloutItem struct {
	Type      string          `json:"type"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Input     string          `json:"input"`
	Arguments string          `json:"arguments"`
	Output    json.RawMessage `json:"output"`
	Info      *struct {
		Total struct {
			Input int64 `json:"input_tokens"`
		} `json:"total_token_usage"`
	} `json:"info"`
}

// follow passes over what earlier turns wrote.
func (u *unseen) follow(path string) {
	u.path, u.asked = path, map[string]rolloutItem{}
	if info, err := os.Stat(path); err == nil {
		u.offset = info.Size()
	}
}

// itemized notes what an item has told of a call. The end of a command that an earlier
// request left running says nothing of this request's calls.
func (u *unseen) itemized(call backends.ToolCall) {
	if !call.Ended {
		u.items = append(u.items, call)
	} else if len(u.items) == 1 && u.items[0].ID == call.ID {
		u.items[0] = call
	}
}

// report is called after each model request, with the thread's tokens so far.
func (u *unseen) report(total tokens, use func(backends.ToolCall)) {
	calls := u.read(total)
	switch {
	case len(calls) == 0:
		return
	case len(u.items) == 0:
		for _, call := range calls {
			if u.told.Ended && call.Input == u.written.Input && call.Result == u.written.Result {
				u.told.ID = call.ID
				call = u.told
			}
			use(call)
		}
	case len(u.items) == 1 && len(calls) == 1: // Among several, nothing says which item is which call's.
		u.written, u.told = calls[0], u.items[0]
	}
	u.items = nil
}

// read goes no further than the request with that total: the rollout can be ahead of the
// items that have reached us.
func (u *unseen) read(total tokens) (ended []backends.ToolCall) {
	file, err := os.Open(u.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, u.offset, maxRolloutRead))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			if len(line) == maxRolloutRead {
				u.offset += maxRolloutRead
			}
			return ended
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
			if asked, known := u.asked[found.CallID]; known {
				ended = append(ended, asked.call(found.Output))
			}
			delete(u.asked, found.CallID)
		case "token_count":
			if found.Info != nil && found.Info.Total.Input >= total.Input {
				return ended
			}
		}
	}
}

func (r rolloutItem) polls() bool {
	return r.Name == "wait" || r.Name == "sleep" || r.Name == "write_stdin" || strings.Contains(r.Input, "tools.write_stdin")
}

func (r rolloutItem) call(output json.RawMessage) backends.ToolCall {
	input, result := r.Input+r.Arguments, varying().ReplaceAllString(string(output), "")
	if r.polls() && !strings.Contains(result, "Unknown process id") {
		result += r.CallID // Time has passed, so it is no repeat.
	}
	doing := "calling " + r.Name + " with " + input
	if _, rest, found := strings.Cut(input, "tools."); found {
		doing = "calling " + rest
	}
	return backends.ToolCall{ID: r.CallID, Activity: shorten(doing, activityLength), Input: r.Name + input, Result: result, Ended: true}
}
