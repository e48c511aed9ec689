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
	for _, word := range Words(strings.NewReplacer(`"$HOME"`, "~", `"${HOME}"`, "~", "$HOME", "~", "${HOME}", "~").Replace(command)) {
		for path := range strings.SplitSeq(word, listSeparator) {
			if at := strings.IndexAny(path, "/~"); at > 0 && path[0] == '-' {
				path = path[at:] // It follows a flag such as -I.
			}
			if strings.HasPrefix(path, "///") {
				path = path[2:] // It is a file URL's.
			}
			pairs = append(pairs, m.aliases(path, home)...)
		}
	}
	replaced, used := m.replace([]byte(command), pairs)
	return string(replaced), !slices.ContainsFunc(used, pair.needsOtherQuoting)
}

// homeSpellings are the ways in which a shell is told of the home folder.
func homeSpellings() []string { return []string{`"$HOME"`, `"${HOME}"`, "$HOME", "${HOME}", "~"} }

// aliases are the spellings of the shortest part of a path that leads into the user's folder.
func (m Move) aliases(path, home string) (pairs []pair) {
	start, prefixes := "", []string{""}
	if strings.HasPrefix(path, "~/") {
		start, prefixes, path = home, homeSpellings(), path[1:]
	}
	for end := 1; end <= len(path) && pairs == nil; end++ {
		if end < len(path) && path[end] != '/' {
			continue
		}
		if moved, inside := m.Path(filepath.Clean(start + path[:end])); inside {
			for _, prefix := range prefixes {
				pairs = append(pairs, pair{prefix + path[:end], moved})
			}
		}
	}
	return pairs
}

// Words splits a command line, or a file of settings, wherever a path could begin or end.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("'\"`;&|()<>=,[]", r) })
}

func escapeSpaces(path string) string { return strings.ReplaceAll(path, " ", `\ `) }

// needsOtherQuoting trusts only the special characters that the old spelling had
// too, since the user's quoting has coped with those.
func (p pair) needsOtherQuoting() bool {
	old := p.old
	for _, home := range homeSpellings() {
		old = strings.TrimPrefix(old, home)
	}
	return strings.ContainsFunc(p.new, func(r rune) bool {
		return r < 0x80 && !inName(byte(r)) && !strings.ContainsRune("/:"+string(filepath.Separator)+old, r)
	})
}
