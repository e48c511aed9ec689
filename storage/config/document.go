package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/security"
)

const maxFaultsShown = 10

// document is a parsed file that still knows where each value stands.
type document struct {
	name string
	text []byte
	root hujson.Value
}

// decode validates the document and decodes it into each target, where null
// leaves a default in place. Unknown top-level keys come back as warnings.
func (d *document) decode(rules *schema.Schema, targets ...any) (warnings []string, err error) {
	standard := d.root.Clone()
	standard.Minimize()
	faults := duplicateKeys(&d.root, nil)
	var ignored []schema.Fault
	unknown := map[string]bool{}
	for _, fault := range rules.Check(standard.Pack()) {
		if fault.UnknownKey && len(fault.Path) == 1 {
			ignored, unknown[fault.Path[0]] = append(ignored, fault), true
		} else {
			faults = append(faults, fault)
		}
	}
	// Unknown keys must go: encoding/json would take "Routing" for "routing".
	if object, ok := standard.Value.(*hujson.Object); ok {
		object.Members = slices.DeleteFunc(object.Members, func(member hujson.ObjectMember) bool { return unknown[keyOf(&member)] })
	}
	if faults = append(faults, hiddenCharacters(&standard, nil)...); faults != nil {
		return nil, d.invalid(faults)
	}
	// To the schema 2048.0 is a whole number, but not to encoding/json.
	for value := range standard.All() {
		if number, ok := value.Value.(hujson.Literal); ok && number.Kind() == '0' && number.Float() == float64(int32(number.Float())) {
			value.Value = hujson.Int(int64(number.Float()))
		}
	}
	for _, target := range targets {
		if err := json.Unmarshal(standard.Pack(), target); err != nil {
			return nil, d.invalid([]schema.Fault{{Message: "cannot be decoded: " + err.Error()}})
		}
	}
	for _, line := range d.describe(ignored) {
		warnings = append(warnings, line+". It is ignored.")
	}
	return warnings, nil
}

// duplicateKeys finds keys that an object repeats: one value would silently win.
func duplicateKeys(value *hujson.Value, path []string) (faults []schema.Fault) {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	seen := map[string]int{}
	for i := range object.Members {
		key := keyOf(&object.Members[i])
		memberPath := append(slices.Clip(path), key)
		if seen[key]++; seen[key] == 2 {
			faults = append(faults, schema.Fault{Path: slices.Clone(memberPath), Message: "is given more than once"})
		}
		faults = append(faults, duplicateKeys(&object.Members[i].Value, memberPath)...)
	}
	return faults
}

func (d *document) invalid(faults []schema.Fault) error {
	lines := d.describe(faults)
	if len(lines) == 1 {
		return contract.Errorf(contract.ConfigInvalid, "%s. Correct the file and try again.", lines[0])
	}
	return contract.Errorf(contract.ConfigInvalid, "The file has %d faults. Correct them and try again.\n%s",
		len(faults), strings.Join(lines, "\n"))
}

// describe words the first few faults, each with its place, in the file's order.
func (d *document) describe(faults []schema.Fault) (lines []string) {
	shown := faults[:min(len(faults), maxFaultsShown)]
	slices.SortStableFunc(shown, func(a, b schema.Fault) int { return cmp.Compare(d.offsetOf(a.Path), d.offsetOf(b.Path)) })
	for _, fault := range shown {
		lines = append(lines, d.place(d.offsetOf(fault.Path))+": "+security.Clean(fault.String()))
	}
	if more := len(faults) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("%s: %d more not shown", d.name, more))
	}
	return lines
}

// place gives file:line:column, with the column in characters.
func (d *document) place(offset int) string {
	before := d.text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%s:%d:%d", d.name, bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}

// find returns the value at path and where its key starts. For a path that leads
// nowhere it returns nil and the start of the last step that exists.
func (d *document) find(path []string) (*hujson.Value, int) {
	value, offset := &d.root, d.root.StartOffset
	for _, step := range path {
		var next *hujson.Value
		switch parent := value.Value.(type) {
		case *hujson.Object:
			for i := range parent.Members {
				if member := &parent.Members[i]; keyOf(member) == step {
					next, offset = &member.Value, member.Name.StartOffset
				}
			}
		case *hujson.Array:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent.Elements) {
				next, offset = &parent.Elements[i], parent.Elements[i].StartOffset
			}
		}
		if value = next; value == nil {
			break
		}
	}
	return value, offset
}

func (d *document) offsetOf(path []string) int {
	_, offset := d.find(path)
	return offset
}

// literal returns the text of the number, string or keyword at path, or "".
func (d *document) literal(path []string) string {
	value, _ := d.find(path)
	if value == nil {
		return ""
	}
	literal, _ := value.Value.(hujson.Literal)
	return string(literal)
}

// keysSet returns the dotted paths of all members that are not null.
func (d *document) keysSet() map[string]bool {
	keys := map[string]bool{}
	var visit func(value *hujson.Value, prefix string)
	visit = func(value *hujson.Value, prefix string) {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return
		}
		for i := range object.Members {
			member := &object.Members[i]
			// A key with a dot in it is unknown, and must not pass for a path.
			if key := keyOf(member); member.Value.Value.Kind() != 'n' && (prefix != "" || !strings.Contains(key, ".")) {
				keys[prefix+key] = true
				visit(&member.Value, prefix+key+".")
			}
		}
	}
	visit(&d.root, "")
	return keys
}

func keyOf(member *hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal)
	return name.String()
}
