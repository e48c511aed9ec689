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
	// item is the latest that has told of the calls since the last that were read, if any.
	item *backends.ToolCall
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
	Info      struct {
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

// report is called after each model request, with the thread's tokens so far. It reads no
// further than that request: the rollout can be ahead of the items that have reached us.
func (u *unseen) report(total tokens, use func(backends.ToolCall)) {
	file, err := os.Open(u.path)
	if err != nil {
		return
	}
	defer file.Close()
	lines, item := bufio.NewReader(io.NewSectionReader(file, u.offset, maxRolloutRead)), u.item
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
			u.item = nil
			switch call := asked.call(found.Output); {
			case !known:
			case item != nil:
				u.written, u.told = call, *item
			case u.told.Ended && call.Input == u.written.Input && call.Result == u.written.Result:
				u.told.ID = call.ID
				use(u.told)
			default:
				use(call)
			}
		case "token_count":
			if found.Info.Total.Input >= total.Input {
				return
			}
		}
	}
}

// itemized notes what an item has told of a call. The end of a command that an earlier
// request left running says nothing of this request's calls.
func (u *unseen) itemized(call backends.ToolCall) {
	if !call.Ended || u.item != nil && u.item.ID == call.ID {
		u.item = &call
	}
}

func (r rolloutItem) polls() bool {
	return r.Name == "wait" || r.Name == "sleep" || r.Name == "write_stdin" || strings.Contains(r.Input, "tools.write_stdin")
}

func (r rolloutItem) call(output json.RawMessage) backends.ToolCall {
	input, result := r.Input+r.Arguments, varying().ReplaceAllString(string(output), "")
	if r.polls() {
		result += r.CallID // Time has passed, so it is no repeat.
	}
	doing := "calling " + r.Name + " with " + input
	if _, rest, found := strings.Cut(input, "tools."); found {
		doing = "calling " + rest
	}
	return backends.ToolCall{ID: r.CallID, Activity: shorten(doing, activityLength), Input: r.Name + input, Result: result, Ended: true}
}
