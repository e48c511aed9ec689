package relocate

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/security"
	"coagent8/storage"
)

const listSeparator = string(filepath.ListSeparator)

// Env points variables at the checkout. A folder on PATH that the checkout lacks,
// such as one of ignored tools, is still searched after its counterpart.
func (m Move) Env(env security.Env, lacks func(name string) bool) security.Env {
	moved := make(security.Env, len(env))
	for i, variable := range env {
		key, value, _ := strings.Cut(variable, "=")
		var parts []string
		for part := range strings.SplitSeq(value, listSeparator) {
			name, inside := m.Name(part)
			// It may be a command line, which names the folder more than once.
			counterpart := string(m.Text([]byte(part)))
			if inside && counterpart == part {
				counterpart = filepath.Join(m.To, name) + trailingSlash(part)
			}
			parts = append(parts, counterpart)
			if inside && strings.EqualFold(key, "PATH") && lacks(name) {
				parts = append(parts, part)
			}
		}
		moved[i] = key + "=" + strings.Join(parts, listSeparator)
	}
	return moved
}

func trailingSlash(path string) string { return path[len(strings.TrimRight(path, `/\`)):] }

// PrivateBuilds gives Cargo a folder of its own, if it would otherwise share one with
// the user. It goes by file times, so each would run the other's programs.
func PrivateBuilds(env security.Env, folder string) security.Env {
	var settings []byte
	for _, name := range []string{"config", "config.toml"} {
		content, _ := storage.Read(filepath.Join(cmp.Or(env.Get("CARGO_HOME"), filepath.Join(env.Home(), ".cargo")), name), 1<<20)
		settings = append(settings, content...)
	}
	for _, shared := range [][]string{{"target-dir", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"}, {"build-dir", "CARGO_BUILD_BUILD_DIR"}} {
		// A relative one is in the checkout already, where a script may look for it.
		leadsOut := func(variable string) bool { return env.Get(variable) != "" && !filepath.IsLocal(env.Get(variable)) }
		if slices.ContainsFunc(shared[1:], leadsOut) || env.Get(shared[1]) == "" && bytes.Contains(settings, []byte(shared[0])) {
			env = env.Without(shared[1:]...).With(shared[1], folder)
		}
	}
	return env
}
