package tomledit_test

import (
	"slices"
	"strings"
	"testing"

	"coagent8/cmd/coagent8/internal/setup/tomledit"
)

var ours = []string{"servers", "ours"}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t fataler, text string) *tomledit.Document {
	t.Helper()
	document, err := tomledit.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return document
}

func set(t fataler, text string, keys []tomledit.Key) string {
	t.Helper()
	document := parse(t, text)
	if err := document.SetTable(ours, keys); err != nil {
		t.Fatalf("SetTable(%v) in %q: %v", keys, text, err)
	}
	return string(document.Bytes())
}

func remove(t fataler, text string) string {
	t.Helper()
	document := parse(t, text)
	if err := document.RemoveTable(ours); err != nil {
		t.Fatalf("RemoveTable in %q: %v", text, err)
	}
	return string(document.Bytes())
}

var twoKeys = []tomledit.Key{{Name: "run", Value: "x"}, {Name: "env.A", Value: 1}}

const section = "[servers.ours]\nrun = \"x\"\nenv.A = 1"

var additions = []struct{ name, before, after string }{
	{"empty", "", section + "\n"},
	{"only a mark", "\uFEFF", "\uFEFF" + section + "\n"},
	{"only a newline", "\n", "\n\n" + section + "\n"},
	{"no final newline", "a = nan # why", "a = nan # why\n\n" + section},
	{"CRLF", "a = 1\r\n", strings.ReplaceAll("a = 1\n\n"+section+"\n", "\n", "\r\n")},
	{"header in a string", "a = '''\n[servers.ours]\n'''\n", "a = '''\n[servers.ours]\n'''\n\n" + section + "\n"},
	{"dotted parent", "servers.b.run = 'y'\n", "servers.b.run = 'y'\n\n" + section + "\n"},
	{"inline parent", "servers = { b = {} } # why\n", "servers = { b = {}, ours = { run = \"x\", env.A = 1 } } # why\n"},
	{"empty inline parent", "servers = {}", `servers = {ours = { run = "x", env.A = 1 }}`},
	{"inline parent on several lines", "servers = {\n b = 1, # a, b\n}", "servers = {\n b = 1, ours = { run = \"x\", env.A = 1 }, # a, b\n}"},
}

func TestAddThenRemoveRestoresTheBytes(t *testing.T) {
	for _, c := range additions {
		t.Run(c.name, func(t *testing.T) {
			if got := set(t, c.before, twoKeys); got != c.after {
				t.Errorf("added:\n%q, want\n%q", got, c.after)
			}
			if got := remove(t, c.after); got != c.before {
				t.Errorf("removed:\n%q, want\n%q", got, c.before)
			}
		})
	}
}

var replacements = []struct{ name, before, replaced, removed string }{
	{
		"quoted header",
		"# top\n[ 'servers' . \"ours\" ] # head\n  old = 1\n  run = 'y' # why\n# next\n[b]\n",
		"# top\n[ 'servers' . \"ours\" ] # head\n  run = \"x\" # why\n  env.A = 1\n# next\n[b]\n",
		"# top\n# head\n  # why\n# next\n[b]\n",
	},
	{
		"sub-tables elsewhere",
		"[servers.ours]\nrun = 'x'\n\n[b]\nc = 1\n\n[servers.ours.env]\nA = 2\n\n[[servers.ours.list]]\nd = 1\n",
		"[servers.ours]\nrun = 'x'\nenv.A = 1\n\n[b]\nc = 1\n",
		"\n[b]\nc = 1\n",
	},
	{"only a sub-table", "[servers.ours.env]\nA = 2\n[b]\n", section + "\n[b]\n", "[b]\n"},
	{
		"dotted",
		"[servers]\nours.old = [\n1,\n]\nb = 1",
		"[servers]\nours.run = \"x\"\nours.env.A = 1\nb = 1",
		"[servers]\nb = 1",
	},
	{
		"inline",
		"[servers]\nours = { env = { B = 2 }, run = 'y' }\nb = 1\n",
		"[servers]\nours = { env = { A = 1 }, run = \"x\" }\nb = 1\n",
		"[servers]\nb = 1\n",
	},
	{
		"dotted inside inline",
		"servers = { ours.run = 'y', b = 1, ours.env = 3 }",
		`servers = { ours.run = "x", b = 1, ours.env.A = 1 }`,
		"servers = { b = 1 }",
	},
}

func TestAnExistingTableIsChangedWhereItStands(t *testing.T) {
	for _, c := range replacements {
		t.Run(c.name, func(t *testing.T) {
			if got := set(t, c.before, twoKeys); got != c.replaced {
				t.Errorf("replaced:\n%q, want\n%q", got, c.replaced)
			}
			if got := remove(t, c.before); got != c.removed {
				t.Errorf("removed:\n%q, want\n%q", got, c.removed)
			}
		})
	}
}

func TestDecode(t *testing.T) {
	document := parse(t, "[servers]\nours.args = ['a b']\n[servers.ours.env]\nA = '1'\n")
	var server struct {
		Args []string          `toml:"args"`
		Env  map[string]string `toml:"env"`
	}
	if found, err := document.Decode(ours, &server); !found || err != nil || !slices.Equal(server.Args, []string{"a b"}) || server.Env["A"] != "1" {
		t.Errorf("got %+v, %v, %v", server, found, err)
	}
	if found, err := document.Decode([]string{"servers", "b"}, &server); found || err != nil {
		t.Errorf("a missing table: %v, %v", found, err)
	}
	if found, err := document.Decode(ours, new(int)); !found || err == nil {
		t.Errorf("the wrong type: %v, %v", found, err)
	}
	if _, err := document.Decode(ours, server); err == nil {
		t.Error("decoded without a pointer")
	}
}

func TestBrokenFilesAreRefusedWithTheLine(t *testing.T) {
	for _, text := range []string{"a = 1\n[b", "a = 1\nb = \"cut", "a = 1\na = 2", "a = 1\nb = '\xff'"} {
		if _, err := tomledit.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestWhatIsNoTableIsLeftAlone(t *testing.T) {
	for _, text := range []string{"servers = 1", "servers.ours = 'x'", "[[servers]]\n[servers.ours]", "[[servers.ours]]"} {
		document := parse(t, text)
		for _, err := range []error{document.SetTable(ours, twoKeys), document.RemoveTable(ours)} {
			if err == nil || !strings.Contains(err.Error(), "is not a table") || string(document.Bytes()) != text {
				t.Errorf("%q became %q: %v", text, document.Bytes(), err)
			}
		}
	}
}

func TestBadKeysChangeNothing(t *testing.T) {
	for _, keys := range [][]tomledit.Key{
		{{Name: "a..b", Value: 1}},
		{{Name: "a", Value: 1.5}},
		{{Name: "a", Value: []string{"\xff"}}},
		{{Name: "a", Value: 1}, {Name: "a.b", Value: 1}},
	} {
		document := parse(t, section)
		if err := document.SetTable(ours, keys); err == nil || string(document.Bytes()) != section {
			t.Errorf("%v gave %q: %v", keys, document.Bytes(), err)
		}
	}
}

// The name is written with a replacement character, so the text is valid TOML
// with another meaning, and only the second parse can tell.
func TestAnEditThatMissesIsRefused(t *testing.T) {
	document := parse(t, section)
	if err := document.SetTable([]string{"\xff"}, twoKeys); err == nil || string(document.Bytes()) != section {
		t.Errorf("got %q: %v", document.Bytes(), err)
	}
}
