package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func readAll(t *testing.T, source io.Reader, limit int) []Line {
	t.Helper()
	var lines []Line
	for reader := newLineReader(source, limit); ; {
		line, err := reader.next()
		if errors.Is(err, io.EOF) {
			return lines
		}
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
}

func TestLinesKeepOnlyObjects(t *testing.T) {
	t.Parallel()
	stream := "\uFEFF{\"a\":\"é\"}\r\n\nUpdate available\n[1]\n{broken\n  {\"b\":2}"
	want := []Line{{Data: []byte(`{"a":"é"}`)}, {Data: []byte(`{"b":2}`)}}
	if diff := cmp.Diff(want, readAll(t, iotest.OneByteReader(strings.NewReader(stream)), maxLine)); diff != "" {
		t.Error(diff)
	}
}

func TestLinesAreCutOnlyPastTheLimit(t *testing.T) {
	t.Parallel()
	object := func(size int) string { return `{"a":"` + strings.Repeat("x", size-8) + "\"}\n" }
	lines := readAll(t, strings.NewReader(object(maxLine)+object(maxLine+1)+"{}\n"), maxLine)
	if len(lines) != 3 {
		t.Fatalf("got %d lines, want 3", len(lines))
	}
	for i, size := range []int{maxLine, cutHead, 2} {
		if len(lines[i].Data) != size || lines[i].Cut != (i == 1) {
			t.Errorf("line %d has %d bytes and Cut=%v", i, len(lines[i].Data), lines[i].Cut)
		}
	}
}

type filler struct{}

func (filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

// Not parallel: it counts the whole process's allocations.
func TestHugeLineIsSkippedInConstantMemory(t *testing.T) {
	for _, size := range []int64{20 << 20, 200 << 20} {
		stream := io.MultiReader(strings.NewReader(`{"type":"output","text":"`),
			io.LimitReader(filler{}, size), strings.NewReader("\"}\n{}\n"))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		lines := readAll(t, stream, maxLine)
		runtime.ReadMemStats(&after)
		if len(lines) != 2 || !lines[0].Cut || lines[0].Peek("type") != "output" || string(lines[1].Data) != "{}" {
			t.Errorf("a line of %d bytes was not reported as cut and followed by the next", size)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxLine+1<<20 {
			t.Errorf("a line of %d bytes cost %d", size, allocated)
		}
	}
}

func TestPeek(t *testing.T) {
	t.Parallel()
	line := Line{Cut: true, Data: []byte(`{"other":{"type":"decoy"},"n":1,"item":{"type":"command","text":"unfini`)}
	for path, want := range map[string]string{"item.type": "command", "type": "", "n": "", "n.type": "", "item.text": "", "item.later": ""} {
		if got := line.Peek(strings.Split(path, ".")...); got != want {
			t.Errorf("Peek(%s) = %q, want %q", path, got, want)
		}
	}
}

// FuzzLines compares the reader with a plain split of the whole stream.
func FuzzLines(f *testing.F) {
	const limit = 32
	for _, seed := range []string{"", "{}\n{}", "x\r\n{\"a\":\"é\"}\r\n", "\uFEFF{}", "{" + strings.Repeat(" ", 30) + "}\n{}", strings.Repeat("{", 99) + "\n{}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		var want []Line
		for raw := range bytes.SplitSeq(stream, []byte("\n")) {
			data := bytes.TrimSpace(bytes.TrimPrefix(raw[:min(len(raw), limit)], []byte("\uFEFF")))
			if cut := len(raw) > limit; bytes.HasPrefix(data, []byte("{")) && (cut || json.Valid(data)) {
				want = append(want, Line{Data: data, Cut: cut})
			}
		}
		got := readAll(t, iotest.HalfReader(bytes.NewReader(stream)), limit)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		for _, line := range got {
			line.Peek("a", "b")
		}
	})
}
