package source

import (
	"bytes"
	"encoding/json"
	"testing"
)

// Nothing that Git calls text goes unread, nor does a small file that is named as source.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"", "\x00", "\xff\xfea\x00\n", "a\x00b\x00c\x00", "#!/bin/sh\n\x00", "G\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, named := range map[string]bool{"a.go": true, "a.min.js": true, "a.ts": len(data) < headSize, "a.png": false} {
			got, err := Read(name, bytes.NewReader(data))
			mustRead := named && len(data) <= small || !bytes.Contains(data, []byte{0})
			if err != nil || got.Kind == Binary && mustRead || got.Kind != Binary && got.Kind != UTF16 && !bytes.Equal(got.Text, data) {
				t.Fatalf("%s with %q gave %q, %v", name, data, got, err)
			}
		}
	})
}

// A notebook loses only what running it adds: its source stays, and a second reading drops nothing.
func FuzzNotebook(f *testing.F) {
	f.Add([]byte(`{"cells":[{"source":["a"],"outputs":[1],"execution_count":2},null],"metadata":{"widgets":{"a":1}}}`))
	f.Add([]byte("\ufeff" + `{"cells":null,"metadata":null}`))
	f.Add([]byte(`{"cells":[{"source":"<\u2028>"}],"metadata":3}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got := readNotebook(data)
		if got.Kind != Notebook {
			if !bytes.Equal(got.Text, data) {
				t.Fatalf("%q became %q", data, got.Text)
			}
			return
		}
		if again := readNotebook(got.Text); again.Kind != Notebook || again.Outputs != "" || !bytes.Equal(again.Text, got.Text) {
			t.Fatalf("%q became %q, and then %q", data, got.Text, again)
		}
		sources := func(notebook []byte) string {
			var book members
			var cells []members
			var all []json.RawMessage
			if json.Unmarshal(bytes.TrimPrefix(notebook, []byte("\ufeff")), &book) != nil || json.Unmarshal(book["cells"], &cells) != nil {
				t.Fatalf("%q is no notebook", notebook)
			}
			for _, cell := range cells {
				all = append(all, cell["source"])
			}
			return string(encode(all))
		}
		if sources(data) != sources(got.Text) {
			t.Fatalf("%q lost source: %q", data, got.Text)
		}
	})
}
