package agy

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"coagent8/backends/internal/wire"
)

// judgeArg makes this program the hook's judge. The next argument is the
// hook's script.
const judgeArg = "coagent8-agy-judge"

// Two files are named after the script: a sign that it ran, and the path of the
// folder that may be edited, if any.
const (
	ranSuffix      = ".ran"
	editableSuffix = ".editable"
)

const (
	allow      = `{"decision":"allow"}`
	deny       = `{"decision":"deny","reason":"This turn is read-only. Use only the tools that read and search files."}`
	denyWorker = `{"decision":"deny","reason":"This turn may only read, search, and edit files in the workspace, by absolute path and outside .git."}`
)

// The judge takes over in init, so that every program which links the adapter
// can serve its hook.
func init() {
	if len(os.Args) != 3 || os.Args[1] != judgeArg {
		return
	}
	_ = os.WriteFile(os.Args[2]+ranSuffix, nil, 0o600)      // A missing mark costs only a warning.
	editable, _ := os.ReadFile(os.Args[2] + editableSuffix) // Without it nothing is.
	_, _ = fmt.Fprintln(os.Stdout, judge(os.Stdin, string(editable)))
	os.Exit(0)
}

// judge lets through the tools that read, and those that edit under editable, by
// their old and new names. Its "allow" grants nothing that agy would have
// refused.
func judge(request io.Reader, editable string) string {
	var call struct {
		ToolCall struct {
			Name string          `json:"name"`
			Args json.RawMessage `json:"args"`
		} `json:"toolCall"`
	}
	if json.NewDecoder(request).Decode(&call) != nil {
		return deny
	}
	switch call.ToolCall.Name {
	case "view_file", "read_file", "list_dir", "grep_search", "find_by_name":
		return allow
	case "write_to_file", "replace_file_content", "multi_replace_file_content", "write_file", "edit_file":
		if editable != "" && editsWithin(editable, call.ToolCall.Args) {
			return allow
		}
	}
	if editable != "" {
		return denyWorker
	}
	return deny
}

// editsWithin wants at least one path, and each of them under dir.
func editsWithin(dir string, args json.RawMessage) bool {
	var named struct{ TargetFile, AbsolutePath, Path string }
	if json.Unmarshal(args, &named) != nil {
		return false
	}
	paths := slices.DeleteFunc([]string{named.TargetFile, named.AbsolutePath, named.Path}, func(path string) bool { return path == "" })
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !wire.Within(dir, path) })
}
