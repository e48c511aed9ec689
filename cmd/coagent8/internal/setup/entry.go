package setup

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"coagent8/internal/proc"
)

const (
	// sealVariable holds a checksum of the rest of its entry, so that the entry
	// alone tells whether setup wrote it and whether it was edited since. It sits
	// in env because hosts drop keys that they do not know.
	sealVariable = "COAGENT8_SETUP"
	// rulesVariable lists the permission rules that setup added, for when our records are gone.
	rulesVariable = "COAGENT8_SETUP_RULES"
	approved      = "approve"
)

// entry has the keys that setup writes for any host. Every seal that was ever
// written depends on their names and order: add new ones with omitempty.
type entry struct {
	Type            string              `json:"type,omitempty"`
	Command         string              `json:"command"`
	Args            []string            `json:"args"`
	Env             map[string]string   `json:"env,omitempty"`
	EnvVars         []string            `json:"env_vars,omitempty"`
	ToolTimeoutSec  float64             `json:"tool_timeout_sec,omitempty"`
	OmitToolsFrom   []string            `json:"omit_tools_from,omitempty"`
	Tools           map[string]approval `json:"tools,omitempty"`
	TimeoutMS       int64               `json:"timeout,omitempty"`
	AlwaysLoad      bool                `json:"alwaysLoad,omitempty"`
	TimeoutSeconds  float64             `json:"timeoutSeconds,omitempty"`
	AlwaysLoadTools bool                `json:"alwaysLoadTools,omitempty"`
	Trust           bool                `json:"trust,omitempty"`
}

type approval struct {
	Mode string `json:"approval_mode"`
}

// seal leaves out the binary's folder, so that correcting it by hand is no
// edit, and the approvals, to which Codex adds when a user answers "always".
func (e entry) seal() string {
	e.Command = e.Command[strings.LastIndexAny(e.Command, `/\`)+1:]
	e.Env, e.Tools = maps.Clone(e.Env), nil
	delete(e.Env, sealVariable)
	return digest(e.canonical())[:16]
}

func (e entry) rules() []string { return strings.Fields(e.Env[rulesVariable]) }

func (e entry) canonical() []byte {
	data, _ := json.Marshal(e) // The type has nothing that can fail.
	return data
}

func (e entry) equal(other entry) bool { return bytes.Equal(e.canonical(), other.canonical()) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// ownership says whose the entry named coagent8 is.
type ownership int

const (
	absent ownership = iota
	ours
	edited
	foreign
)

// judge reads an entry, given as JSON. programs are those that setup is known
// to have put there, if anything is known, and self is the running one.
func judge(raw json.RawMessage, programs []string, self string) (entry, ownership) {
	if raw == nil {
		return entry{}, absent
	}
	// Hosts spell these defaults out when they rewrite their files.
	var read struct {
		entry
		Enabled  *bool `json:"enabled"`
		Disabled bool  `json:"disabled"`
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&read)
	e := read.entry
	switchedOff := read.Disabled || read.Enabled != nil && !*read.Enabled
	restricted := slices.ContainsFunc(slices.Collect(maps.Values(e.Tools)), func(a approval) bool { return a.Mode != approved })
	repointed := len(programs) > 0 && !slices.Contains(programs, e.Command) && e.Command != self && proc.IsProgram(e.Command)
	switch {
	case e.Env[sealVariable] == "" && len(programs) == 0:
		return e, foreign
	case err != nil, e.Env[sealVariable] != e.seal(), switchedOff, restricted, repointed:
		return e, edited
	}
	return e, ours
}

// wanted returns the entry that h should have in the place of old, which is ours or empty.
// rules are those that will be ours.
func (r *run) wanted(h host, old entry, rules []string) entry {
	e := h.base
	e.Command, e.Env, e.EnvVars = r.program.path, map[string]string{}, old.EnvVars
	// This may be another shell than the first setup had, and what that saw must stay.
	maps.Copy(e.Env, old.Env)
	maps.Copy(e.Env, r.pinned)
	e.Env[rulesVariable] = strings.Join(slices.Sorted(slices.Values(rules)), " ")
	maps.DeleteFunc(e.Env, func(_, value string) bool { return value == "" })
	r.refer(h.references, e.Env)
	e.Trust = h.trusts && (r.request.grants() || old.Trust && !r.request.revokes())
	if h.filtersEnv {
		e.EnvVars = slices.Compact(slices.Sorted(slices.Values(append(r.forwarded(), e.EnvVars...))))
	}
	if h.unprompted != nil {
		e.Tools = map[string]approval{}
		maps.Copy(e.Tools, old.Tools)
		for _, tool := range h.unprompted {
			e.Tools[tool] = approval{approved}
		}
		for _, tool := range powerfulTools() {
			if r.request.grants() {
				e.Tools[tool] = approval{approved}
			} else if r.request.revokes() {
				delete(e.Tools, tool)
			}
		}
	}
	e.Env[sealVariable] = e.seal()
	return e
}
