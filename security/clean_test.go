package security_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"coagent8/security"
)

// TestMain fixes the seed, which -rapid.seed still overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "8", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var controls = map[string]string{
	"\x1b[1;31mred\x1b[0m":                          "red",
	"\x1b]0;title\aa":                               "a",
	"\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\":      "link",
	"\u009b2Ja\u009d52;c;abc\u009cb":                "ab",
	"\x1b(Ba\x1bcb\x1bMc":                           "abc",
	"a\x1b]never closed\nb":                         "a\nb",
	"a\x1b[1\nb\x1b":                                "a\nb",
	"a\x00\x08\x7f\u0080\tb":                        "a\tb",
	"a\r\nb\rc\u2028d\u2029e\u0085f\r\r\ng\n\n":     "a\nb\nc\nd\ne\nf\n\ng\n\n",
	"a\u202eb\u2066c\u2069":                         "abc",
	"a\xffb\xe2\x82":                                "a\ufffdb\ufffd\ufffd",
	"sk-" + random[:8] + "\x1b[0m\x00" + random[8:]: hidden,
}

func TestCleanRemovesControls(t *testing.T) {
	t.Parallel()
	for text, want := range controls {
		if got := security.Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCleanerHoldsBackOnlyWhatMayBeSecret(t *testing.T) {
	t.Parallel()
	var cleaner security.Cleaner
	for _, step := range [][2]string{
		{"Looking at", "Looking at"}, {" the s", " the "}, {"erver\r", "server\n"},
		{"\nsk-" + random[:5], ""}, {random[5:], hidden}, {random, ""}, {" ok g", " ok "},
	} {
		if got := cleaner.Write(step[0]); got != step[1] {
			t.Errorf("Write(%q) = %q, want %q", step[0], got, step[1])
		}
	}
	if got := cleaner.Flush(); got != "g" {
		t.Errorf("Flush() = %q, want the held letter", got)
	}
	if got := cleaner.Write("sk-"+random) + cleaner.Flush(); got != hidden {
		t.Errorf("a second text gave %q", got)
	}
}

// tempting are texts that keep a rule looking ahead when they are repeated.
var tempting = []string{"a", "sk-", "eyJ-", "key=", "TOKEN=a", "a://b:c", "\"", " ", begin + "\n", "Bearer "}

func TestCleanerHoldsBackABoundedAmount(t *testing.T) {
	t.Parallel()
	for _, opening := range tempting {
		for _, unit := range []string{opening, "b-", " "} {
			text := opening + strings.Repeat(unit, 3000/len(unit))
			var cleaner security.Cleaner
			cleaner.Write(text)
			if held := len(cleaner.Flush()); held >= 1024 {
				t.Errorf("%q and many %q: %d bytes held", opening, unit, held)
			}
		}
	}
}

func samples() []string {
	texts := slices.Concat(ordinary, tempting, slices.Sorted(maps.Keys(controls)))
	for _, marked := range withSecrets {
		texts = append(texts, unmarked(marked))
	}
	return texts
}

func checkPromises(t rapid.TB, text string, nextSize func() int) {
	whole := security.Clean(text)
	var cleaner security.Cleaner
	var streamed strings.Builder
	for rest := text; rest != ""; {
		size := min(nextSize(), len(rest))
		streamed.WriteString(cleaner.Write(rest[:size]))
		rest = rest[size:]
	}
	if got := streamed.String() + cleaner.Flush(); got != whole {
		t.Fatalf("%q\nin fragments %q\n       whole %q", text, got, whole)
	}
	if again := security.Clean(whole); again != whole {
		t.Fatalf("%q\n once %q\ntwice %q", text, whole, again)
	}
	if once := security.Redact(text); security.Redact(once) != once {
		t.Fatalf("Redact is not idempotent on %q", text)
	}
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if !utf8.ValidString(whole) || strings.ContainsFunc(whole, isControl) {
		t.Fatalf("Clean(%q) = %q", text, whole)
	}
}

func TestAnySplitGivesTheSameText(t *testing.T) {
	t.Parallel()
	sample := rapid.SampledFrom(samples())
	piece := rapid.OneOf(sample, rapid.SampledFrom(strings.Split(".-_=:@[( \n", "")), rapid.Custom(func(t *rapid.T) string {
		text := sample.Draw(t, "sample")
		start := rapid.IntRange(0, len(text)).Draw(t, "start")
		return text[start:rapid.IntRange(start, len(text)).Draw(t, "end")]
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(t, "pieces"), "")
		checkPromises(t, text, func() int { return rapid.IntRange(1, 60).Draw(t, "size") })
	})
}

func FuzzCleaner(f *testing.F) {
	for _, text := range samples() {
		f.Add(text, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		checkPromises(t, text, func() int { return int(size) + 1 })
	})
}

// BenchmarkCleanScaling reports the cost of a byte in a long text over its cost
// in a short one. Linear time gives about 1.
func BenchmarkCleanScaling(b *testing.B) {
	const growth = 16
	for _, unit := range append([]string{"Plain words, err := call(x)\n"}, tempting...) {
		b.Run(unit, func(b *testing.B) {
			short := strings.Repeat(unit, 16<<10/len(unit))
			texts := [2]string{short, strings.Repeat(short, growth)}
			var spent [2]time.Duration
			b.SetBytes(int64(len(texts[0]) + len(texts[1])))
			for b.Loop() {
				for i, text := range texts {
					start := time.Now()
					security.Clean(text)
					spent[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent[1])/float64(growth*spent[0]), "long/short")
		})
	}
}
