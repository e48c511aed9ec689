package source

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	noise := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	code, prose := strings.Repeat("f(a);", 2000), strings.Repeat("A line of text.\n", 1000)
	for _, c := range []struct {
		name, content string
		kind          Kind
		text          string
	}{
		{"a.ps1", "\xff\xfeh\x00\xe9\x00\n\x00", UTF16, "hé\n"},
		{"a", "\xfe\xff\x65\xe5\x00\n", UTF16, "日\n"},
		{"a", "h\x00i\x00\n", UTF16, "hi\n"},
		{"a.js", "a\x00b", WithNUL, "a\x00b"},
		{"a.js", "/*" + strings.Repeat("\x00", 9000) + "*/run()", WithNUL, "run()"},
		{"Makefile", "\x00" + prose, WithNUL, prose},
		{"a.js", "run() // \x00" + strings.Repeat("\x01", 10), WithNUL, "run()"},
		{"a.ps1", "\xff\xfeh\x00\x01\x00", UTF16, "h"},
		{"a.png", "\x00\x01", Binary, ""},
		{"a.img", strings.Repeat("\x00", 9000), Binary, ""},
		{"a.ts", "G\x00" + string(noise), Binary, ""},
		{"a.mp3", "\xff\xfe\x00" + string(noise), Binary, ""},
		{"a.pdf", "\x00" + prose + string(noise), Binary, ""},
		{"a.js", "/* MIT */\n" + code, Minified, code},
		{"a.min.js", code[:600], Minified, "f(a)"},
		{"a.js", code[:600], Plain, "f(a)"},
		{"a.min.js", prose, Plain, prose},
		{"a.js", prose + code, Plain, prose},
		{"a.js", "logo = '" + strings.Repeat("QUJD", 9000) + "'\nrun()\n", Plain, "run()"},
		{"a.ipynb", `{"cells":[{"outputs":[1],"source":["a < b"]}],"metadata":{"widgets":{"a":1}}}`, Notebook,
			"{\n \"cells\": [\n  {\n   \"source\": [\n    \"a < b\"\n   ]\n  }\n ],\n \"metadata\": {}\n}\n"},
		{"a.ipynb", "<<<<<<< HEAD\n", Plain, "<<<<<<<"},
	} {
		got, err := Read(c.name, strings.NewReader(c.content))
		if err != nil || got.Kind != c.kind || !strings.Contains(string(got.Text), c.text) {
			t.Errorf("%s, %.40q: %s, %.200q, %v", c.name, c.content, got.Kind, got.Text, err)
		}
	}
}
