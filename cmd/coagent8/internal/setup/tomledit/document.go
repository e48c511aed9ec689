// Package tomledit changes one table of a TOML file and leaves the rest of its
// text alone: comments, order, line ends and a byte order mark.
//
// Every edit is parsed again, and refused unless it changed that table only.
// After an error the document is as it was.
package tomledit

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const byteOrderMark = "\uFEFF"

// Document is a valid TOML file.
type Document struct {
	mark   string
	text   string
	values table
}

// Key is one setting of a table.
type Key struct {
	// Name may be dotted, as in "env.HOME". Every dot separates.
	Name string
	// Value is a string, a bool, an int or a []string.
	Value any
}

// Parse reads a file's content. An empty file is a valid document.
func Parse(content []byte) (*Document, error) {
	document := &Document{}
	if bytes.HasPrefix(content, []byte(byteOrderMark)) {
		document.mark = byteOrderMark
	}
	document.text = string(content[len(document.mark):])
	var err error
	if document.values, err = decode(document.text); err != nil {
		return nil, err
	}
	return document, nil
}

// Bytes returns the content to save.
func (d *Document) Bytes() []byte { return []byte(d.mark + d.text) }

// Decode stores the value at path in what into points to, by go-toml's rules.
// It is an error for one of the path's parents to be anything but a table.
func (d *Document) Decode(path []string, into any) (found bool, err error) {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return false, fmt.Errorf("cannot decode into %T: pass a pointer", into)
	}
	value, err := lookup(d.values, path)
	if value == nil {
		return false, err
	}
	// Only a table can be a document, so the value travels inside one.
	encoded, err := toml.Marshal(table{"Value": value})
	if err != nil {
		return true, fmt.Errorf("%s cannot be read: %w", spellPath(path), err)
	}
	holder := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Value", Type: target.Type().Elem()}}))
	holder.Elem().Field(0).Set(target.Elem())
	if err := toml.Unmarshal(encoded, holder.Interface()); err != nil {
		return true, fmt.Errorf("%s has a value of the wrong type: %w", spellPath(path), err)
	}
	target.Elem().Set(holder.Elem().Field(0))
	return true, nil
}

// SetTable makes the table at path hold these keys and nothing else. An
// existing table keeps its place, its spelling and its comments. A new one goes
// at the end of the file, or into its parent if that is an inline table.
func (d *Document) SetTable(path []string, keys []Key) error {
	current, err := d.tableAt(path)
	if err != nil {
		return err
	}
	settings, wanted, err := prepare(keys)
	if err != nil {
		return err
	}
	if same(current, wanted) {
		return nil
	}
	edit := newEditor(d.text)
	edit.setTable(path, settings, current)
	return d.accept(edit, path, wanted)
}

// RemoveTable removes the table at path with its sub-tables, if there is one.
// Comments between and beside its keys stay. It undoes the SetTable that added
// the table, byte for byte.
func (d *Document) RemoveTable(path []string) error {
	current, err := d.tableAt(path)
	if current == nil {
		return err
	}
	edit := newEditor(d.text)
	edit.removeAll(func(e entry) bool { return within(e.path, path) })
	return d.accept(edit, path, nil)
}

// tableAt returns nil for a table that is not there.
func (d *Document) tableAt(path []string) (table, error) {
	if len(path) == 0 {
		return nil, errors.New("the table needs a name")
	}
	value, err := lookup(d.values, path)
	found, isTable := value.(table)
	if value != nil && !isTable {
		return nil, notTable(path)
	}
	return found, err
}

// accept takes the edited text if it has wanted at path, and all else as before.
func (d *Document) accept(edit *editor, path []string, wanted table) error {
	values, err := decode(edit.text)
	if err == nil {
		edited := Document{mark: d.mark, text: edit.text, values: values}
		got, err := edited.tableAt(path)
		if err == nil && same(got, wanted) && same(without(values, path), without(d.values, path)) {
			*d = edited
			return nil
		}
	}
	return fmt.Errorf("%s cannot be changed without disturbing the rest of the file; edit it by hand", spellPath(path))
}

func decode(text string) (table, error) {
	// A decoder may skip a second mark, which would shift every offset.
	if strings.HasPrefix(text, byteOrderMark) {
		return nil, errors.New("invalid TOML at line 1: a second byte order mark")
	}
	values := table{}
	err := toml.Unmarshal([]byte(text), &values)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return nil, fmt.Errorf("invalid TOML at line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return nil, fmt.Errorf("invalid TOML: %w", err)
	}
	return values, nil
}
