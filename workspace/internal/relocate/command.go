package relocate

import (
	"path/filepath"
	"slices"
	"strings"
)

// Command rewrites the user's folder in a command line: as it is, from the home
// folder, or through a link. ok is false if the shell would read the checkout's
// path differently in that place.
func (m Move) Command(command, home string) (moved string, ok bool) {
	pairs := []pair{{m.From, m.To}, {filepath.ToSlash(m.From), filepath.ToSlash(m.To)}}
	if escaped := escapeSpaces(m.From); escaped != m.From {
		pairs = append(pairs, pair{escaped, escapeSpaces(m.To)})
	}
	for _, word := range Words(command) {
		for _, prefix := range []string{"", "~", "$HOME", "${HOME}"} {
			rest, found := strings.CutPrefix(word, prefix)
			if start := ""; found && (prefix == "" || strings.HasPrefix(rest, "/")) {
				if prefix != "" {
					start = home
				}
				if alias := m.aliasIn(start, rest); alias != "" {
					pairs = append(pairs, pair{prefix + alias, m.To})
				}
			}
		}
	}
	replaced, used := replace([]byte(command), pairs)
	return string(replaced), !slices.ContainsFunc(used, pair.needsOtherQuoting)
}

// aliasIn returns the part of path that, after start, leads to the user's folder.
func (m Move) aliasIn(start, path string) string {
	for end := 1; end <= len(path) && filepath.IsAbs(start+path); end++ {
		if (end == len(path) || path[end] == '/') && Resolve(filepath.Clean(start+path[:end])) == m.From {
			return path[:end]
		}
	}
	return ""
}

// Words splits a command line, or a file of settings, wherever a path could begin or end.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("'\"`;&|()<>=,[]", r) })
}

func escapeSpaces(path string) string { return strings.ReplaceAll(path, " ", `\ `) }

// needsOtherQuoting trusts only the special characters that the old spelling had
// too, since the user's quoting has coped with those.
func (p pair) needsOtherQuoting() bool {
	old := strings.TrimPrefix(strings.TrimPrefix(p.old, "$HOME"), "${HOME}")
	return strings.ContainsFunc(p.new, func(r rune) bool {
		return r < 0x80 && !inName(byte(r)) && !strings.ContainsRune("/:"+string(filepath.Separator)+old, r)
	})
}
