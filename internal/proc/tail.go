package proc

import (
	"io"
	"strings"
	"sync"
	"unicode/utf8"
)

const tailSize = 8 << 10

// tail keeps the end of a stream.
type tail struct {
	mu   sync.Mutex
	data []byte
}

// fill reads until the stream ends or fails; either way, what was read is all there is to show.
func (t *tail) fill(stream io.Reader) {
	chunk := make([]byte, tailSize)
	for {
		n, err := stream.Read(chunk)
		t.mu.Lock()
		t.data = append(t.data, chunk[:n]...)
		// The margin keeps whole a character that straddles the limit, so that String can drop all of it.
		if excess := len(t.data) - tailSize - utf8.UTFMax; excess > 0 {
			t.data = append(t.data[:0], t.data[excess:]...)
		}
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.ToValidUTF8(string(t.data), "\uFFFD")
	start := max(0, len(text)-tailSize)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
