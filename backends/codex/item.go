package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"coagent8/backends"
)

// activityLength bounds an activity line, in bytes.
const activityLength = 120

// item is one step of a turn: a message, a command, an edit.
type item struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Phase    string          `json:"phase"`
	Status   string          `json:"status"`
	Command  string          `json:"command"`
	Actions  []commandAction `json:"commandActions"`
	ExitCode int             `json:"exitCode"`
	Output   string          `json:"aggregatedOutput"`
	Dir      string          `json:"cwd"`
	Path     string          `json:"path"`
	Changes  json.RawMessage `json:"changes"`
}

// call reports false for an item that is no tool call.
func (i item) call(ended bool) (backends.ToolCall, bool) {
	return backends.ToolCall{
		ID: i.ID, Activity: i.activity(), Command: i.Command, Ended: ended,
		Input:  fmt.Sprintf("%s %q %q %q %s", i.Type, i.Command, i.Dir, i.Path, i.Changes),
		Result: fmt.Sprintf("%s %d %s", i.Status, i.ExitCode, i.Output),
	}, i.Type == "commandExecution" || i.Type == "fileChange" || i.Type == "imageView"
}

// commandAction is Codex's own reading of one part of a shell command.
type commandAction struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Name    string `json:"name"`
	Path    string `json:"path"`
	Query   string `json:"query"`
}

// activity says in one line what the item does, or "" if that is of no interest.
func (i item) activity() string {
	switch i.Type {
	case "reasoning":
		return "thinking"
	case "fileChange":
		return "editing files"
	case "imageView":
		return "looking at an image"
	case "contextCompaction":
		return "compacting the conversation"
	case "commandExecution":
		action := commandAction{Command: i.Command}
		if len(i.Actions) > 0 {
			action = i.Actions[0]
		}
		return shorten(action.activity(), activityLength)
	}
	return ""
}

func (a commandAction) activity() string {
	switch {
	case a.Type == "read":
		return "reading " + cmp.Or(a.Name, filepath.Base(a.Path))
	case a.Type == "listFiles":
		return "listing " + cmp.Or(a.Path, "files")
	case a.Type == "search" && a.Query != "":
		return "searching for " + a.Query
	}
	return "running " + a.Command
}

// shorten makes one line of about limit bytes at most. It keeps whole words,
// because half a secret would escape redaction.
func shorten(text string, limit int) string {
	var words []string
	for word := range strings.FieldsSeq(text) {
		if limit -= len(word) + 1; limit < -1 {
			words = append(words, "…")
			break
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
