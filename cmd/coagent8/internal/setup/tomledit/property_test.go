package tomledit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"coagent8/cmd/coagent8/internal/setup/tomledit"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// randomFile mixes the spellings of our table, its parent and its neighbours.
// A line that would make the file invalid is left out.
func randomFile(random *rand.Rand) string {
	name := func() string {
		names := []string{pick(random, "servers", `"servers"`), pick(random, "ours", "'ours'", "b"), pick(random, "env", "run", "old"), pick(random, "A", "B")}
		from := random.IntN(2) * random.IntN(4)
		return strings.Join(names[from:from+1+random.IntN(4-from)], pick(random, ".", " . "))
	}
	var value func() string
	value = func() string {
		if random.IntN(3) > 0 {
			return pick(random, "1", "nan", "'#}, ]'", "\"\"\"\n[servers.ours]\n\"\"\"", "[\n{ a = 1 },\n]", "1979-05-27T07:32:00+02:00", "{}", "{ }")
		}
		members := name() + " = " + value()
		for random.IntN(3) == 0 {
			members += pick(random, ", ", " ,", ", # a, }\n") + name() + "=" + value()
		}
		return "{ " + members + pick(random, "}", " }", ",\n}")
	}
	text, newline := "", pick(random, "\n", "\r\n")
	for range random.IntN(10) {
		line := pick(random, "", "["+name()+"]", "[ "+name()+" ]", "[["+name()+"]]", name()+" = "+value(), name()+"="+value())
		line = pick(random, "", "", "\t") + line + pick(random, "", "", " # note") + "\n"
		longer := text + strings.ReplaceAll(line, "\n", newline)
		if toml.Unmarshal([]byte(longer), new(map[string]any)) == nil {
			text = longer
		}
	}
	return pick(random, "", "\uFEFF") + pick(random, text, strings.TrimSuffix(text, newline))
}

func randomText(random *rand.Rand) (text string) {
	for range random.IntN(6) {
		text += pick(random, " ", `"`, "'", `\`, `C:\new`, "\n", "\r", "\t", "\x00", "\x1b", "\x7f", "\u0085", "é", "𝄞", "#", "]", "}")
	}
	return text
}

// checkEdits holds what must be true of every valid file and every text.
func checkEdits(t *testing.T, before, text string) {
	t.Helper()
	keys := []tomledit.Key{{Name: "run", Value: text}, {Name: "env.A", Value: []string{text, ""}}, {Name: "env.a b", Value: true}, {Name: "none", Value: []string{}}}
	var old any
	existed, err := parse(t, before).Decode(ours, &old)
	if _, isTable := old.(map[string]any); err != nil || existed && !isTable {
		if parse(t, before).SetTable(ours, keys) == nil {
			t.Fatalf("replaced what is no table in %q", before)
		}
		return
	}

	after := set(t, before, keys)
	var file map[string]any
	if err := toml.Unmarshal([]byte(strings.TrimPrefix(after, "\uFEFF")), &file); err != nil {
		t.Fatalf("%q became %q: %v", before, after, err)
	}
	want := map[string]any{"run": text, "env": map[string]any{"A": []any{text, ""}, "a b": true}, "none": []any{}}
	if got := file["servers"].(map[string]any)["ours"]; fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Fatalf("%q became %q, which holds %#v", before, after, got)
	}
	if again := set(t, after, keys); again != after {
		t.Fatalf("setting twice turned %q into %q", after, again)
	}
	for _, last := range []string{after, set(t, after, twoKeys), set(t, after, nil), set(t, before, nil)} {
		removed := remove(t, last)
		if found, err := parse(t, removed).Decode(ours, &old); found || err != nil {
			t.Fatalf("removal from %q left %q: %v", last, removed, err)
		}
		if !existed && removed != before {
			t.Fatalf("%q became %q, and came back as %q", before, last, removed)
		}
	}
}

func TestEditsOfRandomFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		before := randomFile(random)
		checkEdits(t, before, randomText(random))

		changed, removed := parse(t, before), parse(t, before)
		if changed.SetTable(ours, twoKeys) != nil || removed.RemoveTable(ours) != nil {
			continue
		}
		for _, after := range []string{string(changed.Bytes()), string(removed.Bytes())} {
			mixedEnds := strings.Contains(before, "\r") && strings.Count(after, "\r") != strings.Count(after, "\n")
			lost := func(part string) bool { return strings.Count(after, part) != strings.Count(before, part) }
			if mixedEnds || slices.ContainsFunc([]string{"# note", "\uFEFF"}, lost) {
				t.Fatalf("%q became %q", before, after)
			}
		}
	}
}

func FuzzEdits(f *testing.F) {
	for _, c := range additions {
		f.Add(c.before, `C:\a "b"\coagent8.exe`)
	}
	for _, c := range replacements {
		f.Add(c.before, "\x00\n")
	}
	f.Fuzz(func(t *testing.T, before, text string) {
		if _, err := tomledit.Parse([]byte(before)); err == nil && utf8.ValidString(text) {
			checkEdits(t, before, text)
		}
	})
}
