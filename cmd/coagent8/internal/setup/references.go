package setup

import (
	"fmt"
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

// refer adds a host's references to an entry's variables.
func (r *run) refer(s references, env map[string]string) {
	if s.spelling == "" {
		return
	}
	withheld, spellable := regexp.MustCompile(s.withheld), regexp.MustCompile(`^\w+$`)
	seen := slices.DeleteFunc(r.forwarded(), func(name string) bool {
		return r.Env.Get(name) == "" || !withheld.MatchString(name) || !spellable.MatchString(name)
	})
	for _, name := range slices.Concat(s.always, seen) {
		if env[name] == "" {
			env[name] = fmt.Sprintf(s.spelling, name)
		}
	}
}
