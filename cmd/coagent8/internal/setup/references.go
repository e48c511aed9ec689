package setup

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// references bring back the variables that a host withholds from its servers.
// The entry names each, and the host fills in the value.
type references struct {
	// spelling has %s for the name. It is empty if the host withholds nothing.
	spelling string
	// withheld matches the names. One that is not set arrives empty, which is not
	// the same to every program, so these are named only once setup has seen them.
	withheld string
	// always are named in any case: empty, they count as not set.
	always []string
}

func (s references) is(name, value string) bool {
	return s.spelling != "" && value == fmt.Sprintf(s.spelling, name)
}

func (s references) covers(name string) bool {
	return s.spelling != "" && (slices.Contains(s.always, name) || regexp.MustCompile(s.withheld).MatchString(name))
}

// filledIn names the variables whose values stand in the place of references, as
// Gemini CLI leaves them when it rewrites its file. A value that this shell lacks
// is not among them: it may be the user's only copy.
func (r *run) filledIn(s references, env map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool {
		return env[name] != r.Env.Get(name) || !s.covers(name)
	})
}

// judge takes an entry for ours also if the host has filled in its references.
func (r *run) judge(h host, raw json.RawMessage, programs []string) (entry, ownership) {
	e, whose := judge(raw, programs, r.program.path)
	if whose != edited || len(r.filledIn(h.references, e.Env)) == 0 {
		return e, whose
	}
	env := maps.Clone(e.Env)
	r.unfill(h.references, env)
	_, whose = judge(respell(raw, func(members map[string]json.RawMessage) {
		members["env"], _ = json.Marshal(env) // Strings cannot fail.
	}), programs, r.program.path)
	return e, whose
}

func (r *run) unfill(s references, env map[string]string) {
	for _, name := range r.filledIn(s, env) {
		env[name] = fmt.Sprintf(s.spelling, name)
	}
}

// refer adds a host's references to an entry's variables.
func (r *run) refer(s references, env map[string]string) {
	if s.spelling == "" {
		return
	}
	r.unfill(s, env)
	spellable := regexp.MustCompile(`^\w+$`)
	seen := slices.DeleteFunc(r.forwarded(), func(name string) bool {
		return r.Env.Get(name) == "" || !s.covers(name) || !spellable.MatchString(name)
	})
	for _, name := range slices.Concat(s.always, seen) {
		if env[name] == "" {
			env[name] = fmt.Sprintf(s.spelling, name)
		}
	}
}
