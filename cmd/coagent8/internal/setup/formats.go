package setup

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"coagent8/cmd/coagent8/internal/setup/tomledit"
	"coagent8/internal/jsonc"
)

// format edits our entry in one kind of file, and leaves every other byte.
type format interface {
	// get returns the entry as JSON, or nil if there is none.
	get(data []byte) (json.RawMessage, error)
	// set also counts the entry's parents that were there already.
	set(data []byte, e entry) (after []byte, parents int, err error)
	// remove also takes the parents that it empties, but for the first so many.
	remove(data []byte, parents int) ([]byte, error)
}

type jsonFormat struct{ servers string }

func (f jsonFormat) get(data []byte) (json.RawMessage, error) {
	document, err := jsonc.Parse(data)
	if err != nil {
		return nil, err
	}
	if raw := document.Get(f.servers, serverName); raw != nil {
		return raw, nil
	}
	// A key given twice, or servers that are no object, must not pass for "no entry".
	return nil, document.Set([]string{f.servers, serverName}, true)
}

func (f jsonFormat) set(data []byte, e entry) ([]byte, int, error) { return f.put(data, e) }

func (f jsonFormat) put(data []byte, value any) ([]byte, int, error) {
	document, err := jsonc.Parse(data)
	if err != nil {
		return nil, 0, err
	}
	parents := depthIn(document, f.servers)
	err = document.Set([]string{f.servers, serverName}, value)
	return document.Bytes(), parents, err
}

func (f jsonFormat) remove(data []byte, parents int) ([]byte, error) {
	document, err := jsonc.Parse(data)
	if err != nil {
		return nil, err
	}
	if err := document.Remove(f.servers, serverName); err != nil {
		return nil, err
	}
	return prune(document, parents, f.servers)
}

// depthIn counts the keys of path that exist.
func depthIn(document *jsonc.Document, path ...string) int {
	depth := 0
	for depth < len(path) && document.Get(path[:depth+1]...) != nil {
		depth++
	}
	return depth
}

// prune removes the empty containers on path, from the innermost, and keeps the first so many.
func prune(document *jsonc.Document, keep int, path ...string) ([]byte, error) {
	data := document.Bytes()
	for ; len(path) > keep && isBlank(document.Get(path...)); path = path[:len(path)-1] {
		if err := document.Remove(path...); err != nil {
			return nil, err
		}
		// Only a comment can have taken a slash with it.
		if bytes.Count(document.Bytes(), []byte("/")) != bytes.Count(data, []byte("/")) {
			break
		}
		data = document.Bytes()
	}
	return data, nil
}

// isBlank reports whether data is nothing, or an empty object or array.
func isBlank(data []byte) bool {
	return slices.Contains([]string{"", "{}", "[]"}, string(bytes.Join(bytes.Fields(data), nil)))
}

type tomlFormat struct{}

func tomlPath() []string { return []string{"mcp_servers", serverName} }

func (tomlFormat) get(data []byte) (json.RawMessage, error) {
	document, err := tomledit.Parse(data)
	if err != nil {
		return nil, err
	}
	var value any
	if found, err := document.Decode(tomlPath(), &value); err != nil || !found {
		return nil, err
	}
	return json.Marshal(value)
}

func (tomlFormat) set(data []byte, e entry) ([]byte, int, error) {
	document, err := tomledit.Parse(data)
	if err != nil {
		return nil, 0, err
	}
	keys := []tomledit.Key{
		{Name: "command", Value: e.Command},
		{Name: "args", Value: e.Args},
		{Name: "tool_timeout_sec", Value: int(e.ToolTimeoutSec)},
		{Name: "omit_tools_from", Value: e.OmitToolsFrom},
	}
	for _, tool := range slices.Sorted(maps.Keys(e.Tools)) {
		keys = append(keys, tomledit.Key{Name: "tools." + tool + ".approval_mode", Value: e.Tools[tool].Mode})
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		keys = append(keys, tomledit.Key{Name: "env." + name, Value: e.Env[name]})
	}
	err = document.SetTable(tomlPath(), append(keys, tomledit.Key{Name: "env_vars", Value: e.EnvVars}))
	return document.Bytes(), 0, err
}

// remove has no parents to think of: in TOML they are implied.
func (tomlFormat) remove(data []byte, _ int) ([]byte, error) {
	document, err := tomledit.Parse(data)
	if err != nil {
		return nil, err
	}
	err = document.RemoveTable(tomlPath())
	return document.Bytes(), err
}
