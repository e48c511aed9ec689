package setup

import (
	"encoding/json"
	"slices"
)

// respell changes the members of an entry that get returned. What is no object
// stays as it is, to be judged someone else's.
func respell(raw json.RawMessage, change func(members map[string]json.RawMessage)) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || members == nil {
		return raw
	}
	change(members)
	raw, _ = json.Marshal(members) // They have all been parsed.
	return raw
}

// opencodeFormat has one list for the command and its arguments, and its own name for env.
type opencodeFormat struct{ jsonFormat }

func (f opencodeFormat) get(data []byte) (json.RawMessage, error) {
	raw, err := f.jsonFormat.get(data)
	return respell(raw, func(members map[string]json.RawMessage) {
		var line []json.RawMessage
		if json.Unmarshal(members["command"], &line) != nil || len(line) == 0 || members["args"] != nil || members["env"] != nil {
			return
		}
		members["command"], members["env"] = line[0], members["environment"]
		members["args"], _ = json.Marshal(line[1:]) // They have all been parsed.
		delete(members, "environment")
	}), err
}

func (f opencodeFormat) set(data []byte, e entry) ([]byte, int, error) {
	return f.put(data, struct {
		Type        string            `json:"type"`
		Command     []string          `json:"command"`
		Environment map[string]string `json:"environment"`
		TimeoutMS   int64             `json:"timeout"`
	}{e.Type, append([]string{e.Command}, e.Args...), e.Env, e.TimeoutMS})
}

// copilotFormat lists the tools to load, where Codex keeps their approvals.
type copilotFormat struct{ jsonFormat }

func (f copilotFormat) get(data []byte) (json.RawMessage, error) {
	raw, err := f.jsonFormat.get(data)
	return respell(raw, func(members map[string]json.RawMessage) {
		var tools []string
		if json.Unmarshal(members["tools"], &tools) == nil && slices.Equal(tools, []string{"*"}) {
			delete(members, "tools")
		}
	}), err
}

func (f copilotFormat) set(data []byte, e entry) ([]byte, int, error) {
	return f.put(data, struct {
		entry
		Tools []string `json:"tools"`
	}{e, []string{"*"}})
}

// unreachable is the format of a file whose place is not known.
type unreachable struct{ why error }

func (f unreachable) get([]byte) (json.RawMessage, error)    { return nil, f.why }
func (f unreachable) set([]byte, entry) ([]byte, int, error) { return nil, 0, f.why }
func (f unreachable) remove([]byte, int) ([]byte, error)     { return nil, f.why }
