package tomledit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// table is decoded TOML of any shape.
type table = map[string]any

// setting is a Key made ready for writing.
type setting struct {
	name    []string
	literal string
	// value is what the literal decodes to.
	value any
}

func (s setting) String() string { return spellPath(s.name) + " = " + s.literal }

// lookup returns nil where there is no value.
func lookup(root table, path []string) (any, error) {
	var value any = root
	for depth, name := range path {
		parent, ok := value.(table)
		if !ok {
			return nil, notTable(path[:depth])
		}
		if value = parent[name]; value == nil {
			break
		}
	}
	return value, nil
}

func notTable(path []string) error { return fmt.Errorf("%s is not a table", spellPath(path)) }

// without copies root, less the value at path and the parents that this leaves
// empty: those may have existed only by being named.
func without(root table, path []string) table {
	rest := maps.Clone(root)
	delete(rest, path[0])
	if child, ok := root[path[0]].(table); ok && len(path) > 1 {
		if child = without(child, path[1:]); len(child) > 0 {
			rest[path[0]] = child
		}
	}
	return rest
}

// same compares printed forms, because nan is valid TOML and differs from itself.
func same(a, b any) bool { return fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b) }

// within reports whether path is parent, or lies under it.
func within(path, parent []string) bool {
	return len(path) >= len(parent) && slices.Equal(path[:len(parent)], parent)
}

// prepare checks the keys, and returns the table that they must decode to.
func prepare(keys []Key) ([]setting, table, error) {
	var settings []setting
	wanted := table{}
	for _, key := range keys {
		next := setting{name: strings.Split(key.Name, ".")}
		if slices.Contains(next.name, "") || !utf8.ValidString(key.Name) {
			return nil, nil, fmt.Errorf("%q is not a valid key", key.Name)
		}
		if slices.ContainsFunc(settings, func(s setting) bool { return within(s.name, next.name) || within(next.name, s.name) }) {
			return nil, nil, fmt.Errorf("the key %q clashes with an earlier one", key.Name)
		}
		var err error
		if next.literal, next.value, err = spellValue(key.Value); err != nil {
			return nil, nil, fmt.Errorf("the value of %q cannot be written: %w", key.Name, err)
		}
		settings = append(settings, next)

		parent, last := wanted, len(next.name)-1
		for _, name := range next.name[:last] {
			if parent[name] == nil {
				parent[name] = table{}
			}
			parent = parent[name].(table)
		}
		parent[next.name[last]] = next.value
	}
	return settings, wanted, nil
}

func spellValue(value any) (literal string, decoded any, err error) {
	switch value := value.(type) {
	case string:
		if !utf8.ValidString(value) {
			return "", nil, errors.New("TOML holds only valid UTF-8")
		}
		return quote(value), value, nil
	case bool:
		return strconv.FormatBool(value), value, nil
	case int:
		return strconv.Itoa(value), int64(value), nil
	case []string:
		literals, items := make([]string, len(value)), make([]any, len(value))
		for i, item := range value {
			if literals[i], items[i], err = spellValue(item); err != nil {
				return "", nil, err
			}
		}
		return "[" + strings.Join(literals, ", ") + "]", items, nil
	}
	return "", nil, fmt.Errorf("%T is not a string, bool, int or []string", value)
}

func spellPath(path []string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	names := slices.Clone(path)
	for i, name := range names {
		if name == "" || strings.Trim(name, bare) != "" {
			names[i] = quote(name)
		}
	}
	return strings.Join(names, ".")
}

// quote uses only the escapes of TOML 1.0, which every reader knows.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}
