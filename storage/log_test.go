package storage_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"coagent8/storage"
)

func newLog(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log.jsonl")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// scan reads at most limit notes, or all if limit is negative.
func scan(t *testing.T, path string, offset int64, limit int) ([]string, storage.Scanned) {
	t.Helper()
	var texts []string
	scanned, err := storage.ScanRecords(path, offset, func(n note) bool {
		if len(texts) == limit {
			return false
		}
		texts = append(texts, n.Text)
		return true
	})
	must(t, err)
	return texts, scanned
}

func TestLogRoundTrip(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "folder", "log.jsonl")
	if texts, scanned := scan(t, path, 0, -1); texts != nil || scanned != (storage.Scanned{}) {
		t.Errorf("a missing log gave %q, %+v", texts, scanned)
	}
	written, err := storage.AppendRecords(path, note{"a\nb"}, note{})
	must(t, err)
	wantContent(t, path, `{"format":1,"text":"a\nb"}`+"\n"+`{"format":1}`+"\n")
	if size := storage.RecordSize(note{"a\nb"}) + storage.RecordSize(note{}); written != size {
		t.Errorf("wrote %d bytes, but the sizes add up to %d", written, size)
	}
	if texts, scanned := scan(t, path, 0, -1); !slices.Equal(texts, []string{"a\nb", ""}) || scanned != (storage.Scanned{End: int64(written)}) {
		t.Errorf("read %q, %+v", texts, scanned)
	}
}

func TestBatchThatDoesNotEncodeWritesNothing(t *testing.T) {
	t.Parallel()
	path := newLog(t, "")
	if _, err := storage.AppendRecords[any](path, note{"a"}, "no object"); err == nil {
		t.Error("a string passed for a record")
	}
	wantContent(t, path, "")
}

func TestLogTornAtAnyByteLosesOnlyThatLine(t *testing.T) {
	t.Parallel()
	const first, second = `{"format":1,"text":"one"}` + "\n", `{"format":1,"text":"żółć"}`
	for cut := 1; cut < len(second); cut++ {
		path := newLog(t, first+second[:cut])
		texts, scanned := scan(t, path, 0, -1)
		if !slices.Equal(texts, []string{"one"}) || scanned != (storage.Scanned{End: int64(len(first))}) {
			t.Fatalf("cut at %d: read %q, %+v", cut, texts, scanned)
		}
		_, err := storage.AppendRecords(path, note{"three"})
		must(t, err)
		if texts, scanned = scan(t, path, scanned.End, -1); !slices.Equal(texts, []string{"three"}) || scanned.Damaged != 1 {
			t.Fatalf("cut at %d, then appended: read %q, %+v", cut, texts, scanned)
		}
	}
}

func TestBadLinesAreCountedAndPassedOver(t *testing.T) {
	t.Parallel()
	damaged := []string{
		"\x00\x00\x00", "null", `{"text":"no format"}`, `{"format":1,"text":7}`, `{"format":1,}`, `{"format":1"text":"x"}`,
		`{"format":1,"text":"` + strings.Repeat("x", 2<<20) + `"}`,
		`{"format":1,"text":"x"}` + strings.Repeat(" ", 2<<20) + "garbage",
	}
	for _, line := range damaged {
		content := line + "\n\n" + `{"format":2,"text":{}}` + "\n" + `{"format":1,"text":"kept"}` + "\r\n"
		texts, scanned := scan(t, newLog(t, content), 0, -1)
		if !slices.Equal(texts, []string{"kept"}) || scanned != (storage.Scanned{End: int64(len(content)), Damaged: 1, Newer: 1}) {
			t.Errorf("%.40q: read %.40q, %+v", line, texts, scanned)
		}
	}
}

func TestScanStartsOnlyAtALine(t *testing.T) {
	t.Parallel()
	const line = `{"format":1}` + "\n"
	path := newLog(t, line)
	for _, offset := range []int{-1, 1, len(line) - 1, len(line) + 1} {
		if _, err := storage.ScanRecords(path, int64(offset), func(note) bool { return true }); !errors.Is(err, storage.ErrBadOffset) {
			t.Errorf("offset %d gave %v", offset, err)
		}
	}
}

func TestConcurrentAppendsStayWholeAndInOrder(t *testing.T) {
	t.Parallel()
	const writers, each = 8, 40
	path := newLog(t, "")
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for n := range each {
				if _, err := storage.AppendRecords(path, note{fmt.Sprint(writer, n, " ", strings.Repeat("x", 5000))}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	texts, scanned := scan(t, path, 0, -1)
	if len(texts) != writers*each || scanned.Damaged != 0 {
		t.Fatalf("read %d records, %+v", len(texts), scanned)
	}
	var next [writers]int
	for _, text := range texts {
		var writer, n int
		if _, err := fmt.Sscan(text, &writer, &n); err != nil || n != next[writer] {
			t.Fatalf("%.20q is out of order (%v)", text, err)
		}
		next[writer]++
	}
}

// FuzzLog holds that, whatever a log contains, an append keeps those bytes and
// can be read, and that pages add up to the whole.
func FuzzLog(f *testing.F) {
	for _, seed := range []string{"", "\n\n", `{"format":1,"te`, `{"format":1}`, "{\"format\":2}\n\xff\x00\n{\"text\":\"a\",\"format\":1}\r\n"} {
		f.Add([]byte(seed), "new\n\u2028\"text\"")
	}
	f.Fuzz(func(t *testing.T, content []byte, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), 4000)], "?")
		path := newLog(t, string(content))
		written, err := storage.AppendRecords(path, note{text})
		must(t, err)
		after, err := os.ReadFile(path)
		must(t, err)
		if !bytes.HasPrefix(after, content) || len(after) != len(content)+written {
			t.Fatalf("appending %d bytes left %q", written, after)
		}
		whole, total := scan(t, path, 0, -1)
		if len(whole) == 0 || whole[len(whole)-1] != text || total.End != int64(len(after)) {
			t.Fatalf("read %q, %+v", whole, total)
		}
		var paged []string
		for sum := (storage.Scanned{More: true}); sum != total; {
			if !sum.More {
				t.Fatalf("the pages add up to %+v, not %+v", sum, total)
			}
			texts, page := scan(t, path, sum.End, 1)
			paged = append(paged, texts...)
			sum = storage.Scanned{End: page.End, More: page.More, Damaged: sum.Damaged + page.Damaged, Newer: sum.Newer + page.Newer}
		}
		if !slices.Equal(paged, whole) {
			t.Fatalf("the pages hold %q, not %q", paged, whole)
		}
	})
}
