package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
)

const maxActivity = 160

// A toolCall is what has been said of one call so far. Any message about it may
// leave out what an earlier one had, and any may be the first.
type toolCall struct {
	kind  sdk.ToolKind
	title string
	paths []string
	// input is the JSON of its arguments, which not every agent gives.
	input []byte
	// permitted says that the agent asked, and we agreed.
	permitted bool
}

func (t *toolCall) merge(update sdk.ToolCallUpdate) {
	if kind, ok := update.Kind.Value(); ok {
		t.kind = kind
	}
	if title, ok := update.Title.Value(); ok {
		t.title = wire.Clip(title, maxActivity)
	}
	locations, _ := update.Locations.Value()
	for _, location := range locations {
		t.paths = append(t.paths, location.Path)
	}
	contents, _ := update.Content.Value()
	for _, content := range contents {
		if content.Diff != nil {
			t.paths = append(t.paths, content.Diff.Path)
		}
	}
	slices.Sort(t.paths)
	t.paths = slices.Compact(t.paths)
}

// told is the call as the turn's limits see it, after an update has been merged.
func (t *toolCall) told(update sdk.ToolCallUpdate, dir string, ended bool) backends.ToolCall {
	var given struct {
		Input   json.RawMessage `json:"rawInput"`
		Output  json.RawMessage `json:"rawOutput"`
		Content json.RawMessage `json:"content"`
	}
	data, _ := json.Marshal(update) // It came from JSON.
	_ = json.Unmarshal(data, &given)
	if given.Input != nil {
		t.input = given.Input
	}
	call := backends.ToolCall{
		ID: string(update.ToolCallId), Activity: t.activity(dir), Ended: ended,
		Input: fmt.Sprintf("%s %q %q %s", t.kind, t.title, t.paths, t.input), Result: cmp.Or(string(given.Content), string(given.Output)),
	}
	if t.kind == sdk.ToolKindExecute {
		var arguments struct{ Command string }
		_ = json.Unmarshal(t.input, &arguments) // Not every agent gives it, or as one string.
		call.Command = cmp.Or(arguments.Command, t.title)
	}
	if t.input == nil && call.Result == "" {
		call.Result = call.ID // With so little known, two parts of one file would look the same.
	}
	return call
}

func (t *toolCall) edits() bool { return t.kind == sdk.ToolKindEdit || t.kind == sdk.ToolKindDelete }

// fits says whether the turn allows the call. It must name a path, and every
// path must be in the turn's folder or, to be read, in a readable one. A move is
// refused: its target need not be among the paths. So is a change to an agent's
// configuration.
func (t *toolCall) fits(turn backends.Turn) bool {
	reads := t.kind == sdk.ToolKindRead || t.kind == sdk.ToolKindSearch
	barred := func(path string) bool {
		if reads && slices.ContainsFunc(turn.Readable, func(folder string) bool { return wire.Within(folder, path) }) {
			return false
		}
		return !wire.Within(turn.Dir, path) || t.edits() && configuresAgent(turn.Dir, path)
	}
	return (reads || turn.Write && t.edits()) && len(t.paths) > 0 && !slices.ContainsFunc(t.paths, barred)
}

// mayFollowAnswer holds for thinking, and for an agent that ticks off its own
// list of tasks. Text before any other call only announces it. The protocol has no
// kind for such a list, so it is known by the letters of its title.
func (t *toolCall) mayFollowAnswer() bool {
	switch lettersOf(t.title) {
	case "todos", "todowrite", "writetodos", "settodos", "settodolist", "clearedtodolist", "createtodos", "updatetodo", "updatetodos":
		return t.kind == sdk.ToolKindThink || t.kind == sdk.ToolKindOther || t.kind == ""
	}
	return t.kind == sdk.ToolKindThink
}

// lettersOf evens out the spellings of a name, such as full-access and fullAccess.
func lettersOf(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }), "")
}

// changes says whether the call can change the user's files.
func (t *toolCall) changes() bool {
	return t.edits() || t.kind == sdk.ToolKindMove || t.kind == sdk.ToolKindExecute
}

func (t *toolCall) activity(dir string) string {
	verb := map[sdk.ToolKind]string{sdk.ToolKindRead: "reading ", sdk.ToolKindEdit: "editing ", sdk.ToolKindDelete: "deleting "}[t.kind]
	switch {
	case verb != "" && len(t.paths) > 0:
		path := t.paths[0]
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			path = filepath.ToSlash(relative)
		}
		return wire.Clip(verb+path, maxActivity)
	case t.kind == sdk.ToolKindExecute:
		return "running " + cmp.Or(t.title, "a command")
	}
	return "using " + cmp.Or(t.title, "a tool")
}

// outcomeOf chooses by kind, since the ids are each agent's own. It never picks
// an "always", which would outlast the call or be saved in the user's settings.
func outcomeOf(options []sdk.PermissionOption, allowed bool) sdk.RequestPermissionOutcome {
	kind := sdk.PermissionOptionKindRejectOnce
	if allowed {
		kind = sdk.PermissionOptionKindAllowOnce
	}
	if at := offered(options, kind); at >= 0 {
		return sdk.NewRequestPermissionOutcomeSelected(options[at].OptionId)
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

func offered(options []sdk.PermissionOption, kind sdk.PermissionOptionKind) int {
	return slices.IndexFunc(options, func(option sdk.PermissionOption) bool { return option.Kind == kind })
}
