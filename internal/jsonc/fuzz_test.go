package jsonc

import (
	"bytes"
	"testing"
)

func FuzzEdits(f *testing.F) {
	for _, seed := range []string{"", `{"a":{"b":1}}`, "\ufeff{\r\n\t\"a\": null, // c\r\n}", `{"a": {"c": [1,], /* d */},}`, "\xff\xfe{\x00}\x00"} {
		f.Add([]byte(seed), "b")
	}
	f.Fuzz(func(t *testing.T, data []byte, key string) {
		doc, err := Parse(data)
		if key = string([]rune(key)); err != nil {
			return
		}
		if doc.Set([]string{"a", key}, "new") != nil {
			if !bytes.Equal(doc.Bytes(), data) {
				t.Fatalf("a failed edit changed %q to %q", data, doc.Bytes())
			}
			return
		}
		saved, err := Parse(doc.Bytes())
		if err != nil || string(saved.Get("a", key)) != `"new"` {
			t.Fatalf("%q became %q: %v", data, doc.Bytes(), err)
		}
		if err := saved.Remove("a", key); err != nil {
			t.Fatalf("cannot remove from %q: %v", doc.Bytes(), err)
		}
	})
}
