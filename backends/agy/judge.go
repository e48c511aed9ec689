package agy

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// judgeArg makes this program the hook's judge. The next argument is a file to
// create as a sign that the hook ran.
const judgeArg = "coagent8-agy-judge"

const (
	allow = `{"decision":"allow"}`
	deny  = `{"decision":"deny","reason":"This turn is read-only. Use only the tools that read and search files."}`
)

// The judge takes over in init, so that every program which links the adapter
// can serve its hook.
func init() {
	if len(os.Args) != 3 || os.Args[1] != judgeArg {
		return
	}
	_ = os.WriteFile(os.Args[2], nil, 0o600) // A missing mark costs only a warning.
	_, _ = fmt.Fprintln(os.Stdout, judge(os.Stdin))
	os.Exit(0)
}

// judge lets through the tools that read, under their old and new names. Its
// "allow" grants nothing that agy would have refused.
func judge(request io.Reader) string {
	var call struct {
		ToolCall struct {
			Name string `json:"name"`
		} `json:"toolCall"`
	}
	if json.NewDecoder(request).Decode(&call) != nil {
		return deny
	}
	switch call.ToolCall.Name {
	case "view_file", "read_file", "list_dir", "grep_search", "find_by_name":
		return allow
	}
	return deny
}
