// Package jsonc edits JSON that may have comments and trailing commas. An edit
// changes only the bytes that it must, and follows the file's own layout.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// maxDepth bounds the parser's recursion.
const maxDepth = 1000

// Document is a file being edited. A path names a value by its keys, and by
// decimal indexes within arrays. A failed edit changes nothing.
type Document struct {
	encoding encoding
	text     string
	// root has no Value if the text holds only space and comments.
	root hujson.Value
}

// Parse reads UTF-8 or UTF-16, with or without a byte order mark and with any line
// ends. A file with no value in it counts as an empty object. Errors never quote
// the file, which may hold secrets.
func Parse(data []byte) (*Document, error) {
	d := &Document{}
	text, err := d.encoding.decode(data)
	if err == nil {
		err = d.load(text)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Bytes returns the file, in its original encoding.
func (d *Document) Bytes() []byte { return d.encoding.encode(d.text) }

// Get returns the value at path as standard JSON, or nil if there is none or a
// key on the way is given twice.
func (d *Document) Get(path ...string) json.RawMessage {
	at, rest, err := d.find(path)
	if err != nil || len(rest) > 0 || at.value.Value == nil {
		return nil
	}
	value := at.value.Clone()
	value.Minimize()
	return value.Pack()
}

func (d *Document) load(text string) error {
	if nestsTooDeeply(text) {
		return errors.New("the JSON is nested too deeply")
	}
	// The parser ends a comment only at \n. These changes move no offset.
	parsed := []byte(strings.ReplaceAll(text, "\r", "\n") + "\n")
	root, err := hujson.Parse(parsed)
	if err != nil && !hujson.Extra(parsed).IsValid() {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // Else the first line will do.
		offset := 0
		for range line - 1 {
			offset += bytes.IndexByte(parsed[offset:], '\n') + 1
		}
		before := text[:min(offset, len(text))]
		return fmt.Errorf("the JSON is not valid on line %d", 1+max(strings.Count(before, "\n"), strings.Count(before, "\r")))
	} else if err != nil {
		root = hujson.Value{}
	}
	d.text, d.root = text, root
	return nil
}

func nestsTooDeeply(text string) bool {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			if depth++; depth > maxDepth {
				return true
			}
		case '}', ']':
			depth--
		case '/':
			i += max(commentLength(text[i:])-1, 0)
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return false
}

// item is a member of an object or an element of an array.
type item struct {
	// first is a member's name, or the element itself.
	first, value *hujson.Value
}

func (i item) start() int { return i.first.StartOffset }
func (i item) end() int   { return i.value.EndOffset }

// comma is the offset of the comma after the item, if it has one.
func (i item) comma() int { return i.end() + len(i.value.AfterExtra) }

func itemsOf(container *hujson.Value) (items []item) {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			items = append(items, item{&c.Members[i].Name, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			items = append(items, item{&c.Elements[i], &c.Elements[i]})
		}
	}
	return items
}

// place is an item and where it stands. The root has no parent.
type place struct {
	item
	parent *hujson.Value
	index  int
}

func (p place) kind() hujson.Kind {
	if p.value.Value == nil {
		return 0
	}
	return p.value.Value.Kind()
}

// find follows path as far as it exists, and returns the steps that are left.
func (d *Document) find(path []string) (at place, rest []string, err error) {
	at.item = item{&d.root, &d.root}
	for depth, step := range path {
		items, found := itemsOf(at.value), -1
		for i, candidate := range items {
			name := strconv.Itoa(i)
			if key, ok := candidate.first.Value.(hujson.Literal); ok && at.kind() == '{' {
				name = key.String()
			}
			if name == step && found >= 0 {
				return at, nil, fmt.Errorf("%s is given more than once", describe(path[:depth+1]))
			} else if name == step {
				found = i
			}
		}
		if found < 0 {
			return at, path[depth:], nil
		}
		at = place{item: items[found], parent: at.value, index: found}
	}
	return at, nil, nil
}

func describe(path []string) string {
	if len(path) == 0 {
		return "the top level"
	}
	return strconv.Quote(strings.Join(path, "."))
}
