package tomledit

import (
	"slices"
	"strings"
)

// setTable turns current, which is nil for a new table, into the settings.
func (ed *editor) setTable(path []string, settings []setting, current table) {
	below := func(e entry) bool { return len(e.path) > len(path) && within(e.path, path) }

	// Sub-tables with headers are folded into the table. If they are all that
	// there is, the table's own header takes the place of the first.
	subHeader := func(e entry) bool { return e.kind == header && below(e) }
	if first := slices.IndexFunc(ed.entries, subHeader); first >= 0 {
		if !ed.defines(path) {
			at := ed.lineStart(ed.entries[first].start)
			ed.splice(at, at, "["+spellPath(path)+"]"+ed.newline)
		}
		ed.removeAll(func(e entry) bool { return subHeader(e) || e.kind == pair && e.scope > len(path) && below(e) })
	}

	// What stands in a setting's way goes first, and what is only unwanted goes
	// last: until then it marks the place of a table made of dotted keys.
	ed.removeAll(func(e entry) bool {
		return below(e) && slices.ContainsFunc(settings, func(s setting) bool {
			name := e.path[len(path):]
			return len(name) != len(s.name) && (within(name, s.name) || within(s.name, name) && !e.opensTable)
		})
	})
	if ed.defines(path) {
		for _, s := range settings {
			old, _ := lookup(current, s.name) // An error means that there was no such value.
			ed.put(path, s, same(old, s.value))
		}
	}
	ed.removeAll(func(e entry) bool {
		return below(e) && !slices.ContainsFunc(settings, func(s setting) bool { return within(s.name, e.path[len(path):]) })
	})
	if !ed.defines(path) {
		ed.addTable(path, settings)
	}
}

// defines reports whether the table has a header, braces or dotted keys of its own.
func (ed *editor) defines(path []string) bool {
	_, found := ed.last(func(e entry) bool {
		return slices.Equal(e.path, path) || e.kind != header && e.scope < len(path) && within(e.path, path)
	})
	return found
}

// inlineParent finds the innermost inline table around path. Nothing outside
// its braces may add to it.
func (ed *editor) inlineParent(path []string) (entry, bool) {
	return ed.last(func(e entry) bool {
		return e.kind != header && e.opensTable && len(e.path) < len(path) && within(path, e.path)
	})
}

func (ed *editor) addTable(path []string, settings []setting) {
	lines := make([]string, len(settings))
	for i, s := range settings {
		lines[i] = s.String()
	}
	if parent, found := ed.inlineParent(path); found {
		ed.addMember(parent, setting{name: path[len(parent.path):], literal: "{ " + strings.Join(lines, ", ") + " }"}.String())
	} else {
		ed.appendSection(slices.Insert(lines, 0, "["+spellPath(path)+"]"))
	}
}

// put writes one setting into a table that exists.
func (ed *editor) put(path []string, s setting, unchanged bool) {
	whole := slices.Concat(path, s.name)
	if existing, found := ed.last(func(e entry) bool { return slices.Equal(e.path, whole) }); found {
		if !unchanged {
			ed.splice(existing.valueStart, existing.end, s.literal)
		}
		return
	}
	if parent, found := ed.inlineParent(whole); found {
		s.name = whole[len(parent.path):]
		ed.addMember(parent, s.String())
		return
	}
	previous, _ := ed.last(func(e entry) bool { return e.kind != member && within(e.path, path) })
	if previous.kind == pair {
		s.name = whole[previous.scope:]
	}
	ed.addLine(previous, s.String())
}
