package jsonc

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, which -rapid.seed still overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "8", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestEditsFollowTheLayout(t *testing.T) {
	set := func(d *Document) error { return d.Set([]string{"b", "c"}, "<x>") }
	add := func(d *Document) error { return d.Append([]string{"a"}, "x") }
	remove := func(d *Document) error { return d.Remove("a") }
	for _, test := range []struct {
		edit          func(*Document) error
		before, after string
	}{
		{set, "// mine", "// mine\n{\n  \"b\": {\n    \"c\": \"<x>\"\n  }\n}\n"},
		{set, "{}", "{\n  \"b\": {\n    \"c\": \"<x>\"\n  }\n}"},
		{set, `{"a":1}`, `{"a":1,"b":{"c":"<x>"}}`},
		{set, `{"b": null /* n */}`, `{"b": {"c":"<x>"} /* n */}`},
		{set, "{\r\n\t\"a\": 1 // a\r\n}", "{\r\n\t\"a\": 1, // a\r\n\t\"b\": {\r\n\t\t\"c\": \"<x>\"\r\n\t}\r\n}"},
		{add, `{"a": []}`, `{"a": ["x"]}`},
		{add, `{"a": ["w"]}`, `{"a": ["w", "x"]}`},
		{add, "{\n \"a\": [\n  1,\n ],\n}", "{\n \"a\": [\n  1,\n  \"x\",\n ],\n}"},
		{remove, "{\n \"a\": 1,\n \"b\": 2\n}", "{\n \"b\": 2\n}"},
		{remove, "{\n \"b\": 2, // b\n \"a\": 1}", "{\n \"b\": 2 // b\n }"},
		{remove, `{"a": 1, "b": 2}`, `{"b": 2}`},
		{remove, `{"b": 2}`, `{"b": 2}`},
	} {
		d, err := Parse([]byte(test.before))
		if err != nil {
			t.Fatal(err)
		}
		if err := test.edit(d); err != nil || string(d.Bytes()) != test.after {
			t.Errorf("%q became %q (%v), want %q", test.before, d.Bytes(), err, test.after)
		}
	}
}

func TestWhatCannotBeEditedSafelyIsRefused(t *testing.T) {
	for file, want := range map[string]string{
		"{\r\n\"a\": 1,\r\n\"b\": hunter2}": "line 3", `{"a": [`: "line 1", "/* open": "line 1", "{} {}": "line 1",
		"{\"\xff\": 1}": "UTF-8", "\xff\xfe\"\x00\x00\xd8\"\x00": "UTF-16", strings.Repeat(`["]",`, 5000): "deeply",
	} {
		if _, err := Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: %v, want %q", file, err, want)
		}
	}
	for _, file := range []string{`{"a": 1}`, `{"a": {}, "a": {}}`, `[]`, `{"a": {"b": "text"}}`} {
		d, err := Parse([]byte(file))
		if err != nil {
			t.Fatal(err)
		}
		if err := d.Append([]string{"a", "b"}, 1); err == nil || string(d.Bytes()) != file {
			t.Errorf("%s became %s (%v)", file, d.Bytes(), err)
		}
	}
}

// sample is a generated document and the paths of its objects and arrays.
type sample struct {
	t          *rapid.T
	containers [][]string
}

func (s *sample) gap() string {
	pieces := rapid.SampledFrom([]string{" ", "  ", "\t", "\n", "\n", "\n  ", "\r\n", "\r", "/*§,*/", "/*§\n//*/", "//§}\n", "//§/*\r\n"})
	return strings.Join(rapid.SliceOfN(pieces, 0, 3).Draw(s.t, "gap"), "")
}

func (s *sample) value(path []string) string {
	kind := rapid.IntRange(0, 3).Draw(s.t, "kind")
	if len(path) > 2 || len(path) > 0 && kind > 1 {
		return rapid.SampledFrom([]string{"1.50", "null", `"é😀"`, `"//\","`}).Draw(s.t, "literal")
	}
	s.containers = append(s.containers, path)
	text, count := "{["[kind%2:][:1], rapid.IntRange(0, 3).Draw(s.t, "count")
	for i := range count {
		if text += s.gap(); kind%2 == 0 {
			text += fmt.Sprintf(`"%d"%s:%s`, i, s.gap(), s.gap())
		}
		text += s.value(append(slices.Clip(path), strconv.Itoa(i)))
		if i < count-1 || rapid.Bool().Draw(s.t, "comma") {
			text += s.gap() + ","
		}
	}
	return text + s.gap() + "}]"[kind%2:][:1]
}

func meaning(t *rapid.T, d *Document, path []string) (value any) {
	if err := json.Unmarshal(d.Get(path...), &value); err != nil {
		t.Fatalf("%v at %q in %q", err, path, d.text)
	}
	return value
}

// drawDocument returns a document and the path of an object or array in it.
func drawDocument(t *rapid.T) (*Document, []string) {
	s := sample{t: t}
	stored := encoding{
		order: rapid.SampledFrom([]binary.ByteOrder{nil, binary.LittleEndian, binary.BigEndian}).Draw(t, "order"),
		mark:  rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark"),
	}
	file := stored.encode(s.gap() + s.value(nil) + s.gap())
	d, err := Parse(file)
	if err != nil || !slices.Equal(d.Bytes(), file) {
		t.Fatalf("%q was not read exactly: %v", file, err)
	}
	return d, rapid.SampledFrom(s.containers).Draw(t, "container")
}

var newValues = rapid.SampledFrom([]any{"x", 1.0, []any{}, map[string]any{"k": []any{"a\nb", true}}})

func TestAddingThenRemovingRestoresTheBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, path := drawDocument(t)
		original, value := d.text, newValues.Draw(t, "value")
		want, step := meaning(t, d, path), "new"
		var err error
		switch container := want.(type) {
		case []any:
			want, step, err = slices.Concat(container, []any{value}), strconv.Itoa(len(container)), d.Append(path, value)
		case map[string]any:
			container[step], err = value, d.Set(append(slices.Clip(path), step), value)
		}
		added := d.text
		if err != nil || !reflect.DeepEqual(meaning(t, d, path), want) || strings.Count(added, "§") != strings.Count(original, "§") {
			t.Fatalf("%q became %q (%v)", original, added, err)
		}
		if err := d.Remove(append(slices.Clip(path), step)...); err != nil || d.text != original {
			t.Fatalf("%q became %q and then %q (%v)", original, added, d.text, err)
		}
	})
}

func TestReplacingAndRemovingTouchOnlyTheirItem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, path := drawDocument(t)
		index := rapid.IntRange(0, 2).Draw(t, "index")
		target, original, want := append(slices.Clip(path), strconv.Itoa(index)), d.text, meaning(t, d, path)
		at, rest, _ := d.find(target)
		if len(rest) > 0 {
			if err := d.Remove(target...); err != nil || d.text != original {
				t.Fatalf("removing nothing made %q of %q (%v)", d.text, original, err)
			}
			return
		}
		before, after := original[:at.value.StartOffset], original[at.end():]
		comments := strings.Count(original[:at.start()]+after, "§")
		value := newValues.Draw(t, "value")
		if err := d.Set(target, value); err != nil || !reflect.DeepEqual(meaning(t, d, target), value) || !strings.HasPrefix(d.text, before) || !strings.HasSuffix(d.text, after) {
			t.Fatalf("replacing made %q of %q (%v)", d.text, original, err)
		}
		switch container := want.(type) {
		case []any:
			want = slices.Delete(container, index, index+1)
		case map[string]any:
			maps.DeleteFunc(container, func(key string, _ any) bool { return key == strconv.Itoa(index) })
		}
		if err := d.Remove(target...); err != nil || !reflect.DeepEqual(meaning(t, d, path), want) || strings.Count(d.text, "§") != comments {
			t.Fatalf("removing %q made %q of %q (%v)", target, d.text, original, err)
		}
	})
}
