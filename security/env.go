package security

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Env is a process environment as NAME=VALUE entries. Names ignore case on
// Windows. Methods never change their receiver.
type Env []string

// Get returns a variable's value, or "". The last entry wins, as in os/exec.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); sameName(key, name) {
			return value
		}
	}
	return ""
}

// Own returns one of coagent8's variables: Own("DIR") is COAGENT8_DIR, else
// coagent8_DIR.
func (e Env) Own(suffix string) string {
	if value := e.Get("COAGENT8_" + suffix); value != "" {
		return value
	}
	return e.Get("coagent8_" + suffix)
}

// Home returns the user's home folder, or "".
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// ExpandHome replaces a leading ~ in a path, as a shell would.
func (e Env) ExpandHome(path string) string {
	if e.Home() != "" && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return filepath.Join(e.Home(), path[1:])
	}
	return path
}

// With returns the environment with one variable set.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// Without returns the environment less the named variables. A name that ends
// in * matches every variable with that prefix.
func (e Env) Without(names ...string) Env {
	return e.filter(func(name string) bool { return !matchesAny(name, names) })
}

func (e Env) filter(keep func(name string) bool) Env {
	kept := make(Env, 0, len(e)+1)
	for _, entry := range e {
		if name, _, _ := strings.Cut(entry, "="); keep(name) {
			kept = append(kept, entry)
		}
	}
	return kept
}

func matchesAny(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
			return len(name) >= len(prefix) && sameName(name[:len(prefix)], prefix)
		}
		return sameName(name, pattern)
	})
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// Only returns the named variables, with * as in Without.
func (e Env) Only(names ...string) Env {
	return e.filter(func(name string) bool { return matchesAny(name, names) })
}
