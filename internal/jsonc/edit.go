package jsonc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Set replaces the value at path, or adds it as its object's last member. Objects
// on the way that are missing or null are made.
func (d *Document) Set(path []string, value any) error {
	encoded, err := compact(value)
	if err != nil {
		return err
	}
	at, rest, err := d.find(path)
	if err != nil {
		return err
	}
	switch kind := at.kind(); {
	case kind == 0:
		text := d.text
		if text != "" && !strings.ContainsAny(text[len(text)-1:], lineEnds) {
			text += d.lineEnd()
		}
		return d.load(text + d.spread(nest(rest, encoded), "") + d.lineEnd())
	case len(rest) == 0 || kind == 'n':
		encoded = nest(rest, encoded)
		if indent, startsLine := d.indentAt(at.start()); startsLine || at.parent == nil {
			encoded = d.spread(encoded, indent)
		}
		return d.apply(splice{at.value.StartOffset, at.end(), encoded})
	case kind == '{':
		return d.insert(at.value, quote(rest[0])+":"+d.space(), nest(rest[1:], encoded))
	}
	return fmt.Errorf("%s is not an object", describe(path[:len(path)-len(rest)]))
}

// Append adds value to the array at path, which is made if it is missing or null.
func (d *Document) Append(path []string, value any) error {
	at, rest, err := d.find(path)
	switch {
	case err != nil:
		return err
	case len(rest) > 0 || at.kind() == 0 || at.kind() == 'n':
		return d.Set(path, []any{value})
	case at.kind() != '[':
		return fmt.Errorf("%s is not an array", describe(path))
	}
	encoded, err := compact(value)
	if err != nil {
		return err
	}
	return d.insert(at.value, "", encoded)
}

// Remove deletes the member or element at path, if there is one, and keeps the
// comments around it. Removing what Set or Append added to an object or array
// restores the file's bytes; if they made parents, remove the outermost of those.
func (d *Document) Remove(path ...string) error {
	at, rest, err := d.find(path)
	if err != nil || len(rest) > 0 {
		return err
	}
	if at.parent == nil {
		return errors.New("the top level cannot be removed")
	}
	items := itemsOf(at.parent)
	last := at.index == len(items)-1
	own := splice{from: at.start(), to: at.end()}
	var commas []splice
	switch comma := at.comma(); {
	case d.text[comma] == ',' && strings.Trim(d.text[own.to:comma], blanks) == "":
		own.to = comma + 1
	case d.text[comma] == ',':
		commas = append(commas, splice{from: comma, to: comma + 1})
	case at.index > 0:
		comma = items[at.index-1].comma()
		commas = append(commas, splice{from: comma, to: comma + 1})
	}

	leadStart := own.from - len(at.first.BeforeExtra)
	lead := d.gap(leadStart, own.from)
	indent, startsLine := d.indentAt(own.from)
	after := strings.TrimLeft(d.text[own.to:], blanks)
	switch closes := after[0] == '}' || after[0] == ']'; {
	case startsLine && (leadingLineEnd(after) != "" || closes && !lead.endsInLineComment):
		own.from -= len(indent) + 1
		if strings.HasPrefix(d.text[own.from-1:], "\r\n") {
			own.from--
		}
		if len(items) == 1 && lead.commentsEnd == leadStart {
			own.to += d.closingBreak(at.parent, own.to)
		}
	case !startsLine && (last || leadingLineEnd(after) != ""):
		own.from = max(lead.commentsEnd, len(strings.TrimRight(d.text[:own.from], blanks)))
	default:
		own.to = len(d.text) - len(after)
	}
	return d.apply(append(commas, own)...)
}

// closingBreak measures the line end and indentation at offset that insertFirst
// puts before the bracket of a container with no comments.
func (d *Document) closingBreak(container *hujson.Value, offset int) int {
	tail := d.text[offset : container.EndOffset-1]
	if strings.Trim(tail, blanks+lineEnds) != "" {
		return 0
	}
	kept := strings.TrimPrefix(tail, leadingLineEnd(tail))
	outer, _ := d.indentAt(container.StartOffset)
	return len(tail) - len(strings.TrimPrefix(kept, outer))
}

// insert adds a last item. The label is a member's name and colon, or "".
func (d *Document) insert(container *hujson.Value, label, value string) error {
	items := itemsOf(container)
	if len(items) == 0 {
		return d.insertFirst(container, label, value)
	}
	last := items[len(items)-1]
	at, before, after := last.end(), ",", ""
	if d.text[last.comma()] == ',' {
		at, before, after = last.comma()+1, "", ","
	}
	indent, startsLine := d.indentAt(last.start())
	if !startsLine {
		return d.apply(splice{at, at, before + d.space() + label + value + after})
	}
	// A comment on the last item's line stays with that item.
	tail := d.gap(at, container.EndOffset-1)
	end := tail.firstBreak
	if end < 0 {
		end = tail.commentsEnd
	}
	return d.apply(splice{at, end, before + d.text[at:end] + d.lineEnd() + indent + label + d.spread(value, indent) + after})
}

func (d *Document) insertFirst(container *hujson.Value, label, value string) error {
	at, end := container.StartOffset+1, container.EndOffset-1
	inside := d.gap(at, end)
	outer, _ := d.indentAt(container.StartOffset)
	indent := outer + d.indentStep()
	line := d.lineEnd() + indent + label + d.spread(value, indent)
	switch {
	case inside.commentsEnd > at:
		return d.apply(splice{inside.commentsEnd, inside.commentsEnd, line})
	case inside.firstBreak < 0 && (d.oneLine() || label == "" && value[0] != '{' && value[0] != '['):
		return d.apply(splice{at, at, label + value})
	case inside.firstBreak == at:
		// The line end that is there stays, as a blank line: otherwise Remove could
		// not tell this container from one that had none.
		return d.apply(splice{at, at, line + leadingLineEnd(d.text[at:])})
	}
	return d.apply(splice{at, at, line + d.lineEnd() + outer})
}

// nest wraps a value in one object for each key.
func nest(keys []string, value string) string {
	for _, key := range slices.Backward(keys) {
		value = "{" + quote(key) + ":" + value + "}"
	}
	return value
}

func quote(key string) string { return string(hujson.String(key)) }

// splice replaces a range of the text.
type splice struct {
	from, to int
	with     string
}

// apply makes splices that do not overlap, if the result parses.
func (d *Document) apply(splices ...splice) error {
	slices.SortFunc(splices, func(a, b splice) int { return b.from - a.from })
	text := d.text
	for _, s := range splices {
		text = text[:s.from] + s.with + text[s.to:]
	}
	return d.load(text)
}
