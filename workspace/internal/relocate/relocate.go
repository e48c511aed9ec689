// Package relocate points what names the user's folder at a private checkout.
package relocate

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Move leads from the user's folder to a checkout. Both paths are absolute, and
// From has no links.
type Move struct{ From, To string }

// Name returns an absolute path's place in the user's folder, however it is
// spelled, with forward slashes. It need not exist.
func (m Move) Name(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	if name, inside := below(m.From, path); inside {
		return name, true
	}
	return below(m.From, Resolve(path))
}

// Path returns the checkout's counterpart of an absolute path in the user's folder.
func (m Move) Path(path string) (string, bool) {
	name, inside := m.Name(path)
	return filepath.Join(m.To, name), inside
}

func below(folder, path string) (string, bool) {
	relative, err := filepath.Rel(folder, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// Resolve follows the links in as much of a path as exists.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Link returns the target for a copy, at to, of the link at from. What lies in the
// user's folder becomes the checkout's, and anything else stays where it is.
func (m Move) Link(from, to string) (string, error) {
	target, err := os.Readlink(from)
	if err != nil {
		return "", err
	}
	reached := target
	if !filepath.IsAbs(target) {
		reached = filepath.Join(filepath.Dir(from), target)
	}
	moved, inside := m.Path(reached)
	switch {
	case !inside:
		return reached, nil
	case !filepath.IsAbs(target) && filepath.Join(filepath.Dir(to), target) == moved:
		return target, nil
	default:
		return moved, nil
	}
}

// Text rewrites the user's folder as it is spelled in a file: plainly, with forward
// slashes, in a quoted string, or in a file URL.
func (m Move) Text(content []byte) []byte {
	spellings := []func(string) string{
		func(path string) string {
			return "file://" + (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).EscapedPath()
		},
		func(path string) string { return path },
		filepath.ToSlash,
		func(path string) string { return strings.ReplaceAll(path, `\`, `\\`) },
	}
	var pairs []pair
	for _, spell := range spellings {
		pairs = append(pairs, pair{spell(m.From), spell(m.To)})
	}
	moved, used := m.replace(content, slices.Compact(pairs))
	if len(used) == 0 {
		return content
	}
	return m.mendFirstLine(moved)
}

// mendFirstLine starts a Python script through sh if the system could not read
// its interpreter's new path, which may be too long or have a space.
func (m Move) mendFirstLine(script []byte) []byte {
	const longestFirstLine = 127
	first, rest, _ := bytes.Cut(script, []byte("\n"))
	inside, moved := strings.CutPrefix(string(first), "#!"+m.To)
	if !moved || !strings.Contains(inside, "/python") || len(first) <= longestFirstLine && !strings.Contains(m.To, " ") {
		return script
	}
	program, flags, _ := strings.Cut(inside, " ")
	quoted := "'" + strings.ReplaceAll(m.To+program, "'", `'"'"'`) + "'"
	return append([]byte("#!/bin/sh\n'''exec' "+quoted+" "+flags+` "$0" "$@"`+"\n' '''\n"), rest...)
}

type pair struct{ old, new string }

// replace rewrites whole components only, in one pass, and lists the pairs that it used.
func (m Move) replace(content []byte, pairs []pair) (replaced []byte, used []pair) {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !bytes.Contains(content, []byte(p.old)) })
	if len(pairs) == 0 {
		return content, nil
	}
	pairs = append(m.namesakes(), pairs...)
	for at := 0; at < len(content); {
		found := slices.IndexFunc(pairs, func(p pair) bool {
			end := at + len(p.old)
			return end <= len(content) && string(content[at:end]) == p.old && startsPath(content[:at]) && m.endsFolder(content[end:])
		})
		if found < 0 {
			replaced, at = append(replaced, content[at]), at+1
			continue
		}
		replaced, at = append(replaced, pairs[found].new...), at+len(pairs[found].old)
		if !slices.Contains(used, pairs[found]) {
			used = append(used, pairs[found])
		}
	}
	return replaced, used
}

// namesakes keep a neighbour such as "app copy" from being taken for "app" and a word.
func (m Move) namesakes() (kept []pair) {
	entries, _ := os.ReadDir(filepath.Dir(m.From))
	for _, entry := range entries {
		if rest, alike := strings.CutPrefix(entry.Name(), filepath.Base(m.From)); alike && rest != "" && !inName(rest[0]) {
			path := m.From + rest
			kept = append(kept, pair{path, path}, pair{escapeSpaces(path), escapeSpaces(path)})
		}
	}
	return kept
}

// endsFolder says that this text neither carries on a folder's name, nor climbs out
// of it to a neighbour, which the checkout may not have.
func (m Move) endsFolder(after []byte) bool {
	ends := func(rest []byte) bool { return len(rest) == 0 || !inName(rest[0]) }
	if above, climbs := bytes.CutPrefix(after, []byte("/..")); climbs && ends(above) {
		rest, returns := bytes.CutPrefix(above, []byte("/"+filepath.Base(m.From)))
		return returns && ends(rest)
	}
	return ends(after)
}

// startsPath says whether a path can begin after this text, as it does after a
// space or a flag such as -I, and not in the middle of a longer one.
func startsPath(before []byte) bool {
	start := len(before)
	for start > 0 && inName(before[start-1]) {
		start--
	}
	if word := before[start:]; len(word) > 0 {
		return word[0] == '-' && (start == 0 || before[start-1] != '/')
	}
	return start == 0 || before[start-1] != '}'
}

func inName(c byte) bool {
	return c >= 0x80 || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("._-+~@%", c) >= 0
}
