package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

type kind int

const (
	header kind = iota // [a.b] or [[a.b]]
	pair               // a.b = value, on a line of its own
	member             // a.b = value, in an inline table
)

// entry is a header or a key with its value, and where its text lies.
type entry struct {
	kind kind
	// path is the whole name, from the root.
	path []string
	// scope counts the names of path that the enclosing table supplies.
	scope int
	// opensTable holds for [a.b] and for a.b = {...}.
	opensTable bool

	start, valueStart, end int
	// before is where a member's previous sibling ends, or 0 for the first.
	before int
	// tail is where an inline table's last member ends, or 0 with none.
	tail int
}

// scan lists entries in the order of the text. It does not look inside arrays.
func scan(text string) []entry {
	var (
		parser  unstable.Parser
		entries []entry
		section []string
	)
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			entries = append(entries, scanPair(text, node, section)...)
			continue
		}
		names, start, end := keyOf(node)
		brackets := "]"
		if node.Kind == unstable.ArrayTable {
			brackets = "]]"
		}
		section = names
		entries = append(entries, entry{
			kind: header, path: names, opensTable: node.Kind == unstable.Table,
			start: strings.LastIndex(text[:start], "[") + 1 - len(brackets),
			end:   skipBlanks(text, end) + len(brackets),
		})
	}
	return entries
}

// scanPair returns the pair, followed by its members at every depth.
func scanPair(text string, node *unstable.Node, parent []string) []entry {
	names, start, keyEnd := keyOf(node)
	entries := []entry{{
		kind: pair, path: slices.Concat(parent, names), scope: len(parent),
		opensTable: node.Value().Kind == unstable.InlineTable,
		start:      start,
		valueStart: skipBlanks(text, skipBlanks(text, keyEnd)+len("=")),
		end:        int(node.Raw.Offset + node.Raw.Length),
	}}
	for children := node.Value().Children(); entries[0].opensTable && children.Next(); {
		inner := scanPair(text, children.Node(), entries[0].path)
		inner[0].kind, inner[0].before = member, entries[0].tail
		entries[0].tail = inner[0].end
		entries = append(entries, inner...)
	}
	return entries
}

func keyOf(node *unstable.Node) (names []string, start, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		if names == nil {
			start = int(part.Raw.Offset)
		}
		names, end = append(names, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return names, start, end
}

func skipBlanks(text string, at int) int { return len(text) - len(strings.TrimLeft(text[at:], " \t")) }
