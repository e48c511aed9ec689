package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"

	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
)

const (
	// maxLine leaves room for the longest answer with every byte escaped as
	// \u00XX, and for the event around it.
	maxLine = 8 * contract.MaxAnswer
	// cutHead is how much of a longer line is kept.
	cutHead = 4 << 10
	// readSize is what a pipe usually holds.
	readSize = 64 << 10
)

// Line is one line of a CLI's output. The receiver owns Data.
type Line struct {
	// Data is a valid JSON object, unless Cut is set.
	Data []byte
	// Cut says that the line was too long to keep. Data is then its first few
	// kilobytes, from which an adapter can tell whether it needed the line.
	Cut bool
}

// Peek returns the string at a path of object keys, or "" if the line, or what
// is left of a cut one, has none there.
func (l Line) Peek(path ...string) string {
	decoder := json.NewDecoder(bytes.NewReader(l.Data))
	for _, key := range path {
		if !enter(decoder, key) {
			return ""
		}
	}
	token, _ := decoder.Token() // An error leaves no string.
	text, _ := token.(string)
	return text
}

// enter moves a decoder from the start of an object to the value of one key.
func enter(decoder *json.Decoder, key string) bool {
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return false
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return false
		}
		if name == key {
			return true
		}
		if decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
	return false
}

// lineReader finds the JSON objects in a stream, in memory that depends on its
// limit and not on the stream.
type lineReader struct {
	source *bufio.Reader
	limit  int
	// stray is the first line of text that was skipped.
	stray   atomic.Pointer[string]
	traffic *debuglog.Traffic
}

func newLineReader(source io.Reader, limit int) *lineReader {
	return &lineReader{source: bufio.NewReaderSize(source, min(readSize, limit)), limit: limit}
}

func (r *lineReader) next() (Line, error) {
	for {
		line, err := r.anyLine()
		line.Data = bytes.TrimSpace(bytes.TrimPrefix(line.Data, []byte("\uFEFF")))
		if bytes.HasPrefix(line.Data, []byte("{")) && (line.Cut || json.Valid(line.Data)) {
			r.traffic.Received(line.Data)
			return line, nil
		}
		r.traffic.Skipped(line.Data)
		if len(line.Data) > 0 && r.stray.Load() == nil {
			r.stray.Store(new(Excerpt(string(line.Data))))
		}
		if err != nil {
			return Line{}, err
		}
	}
}

// anyLine reads to the next line feed, or returns what came before an error.
// Pieces are joined once, at the end: a growing slice would allocate several
// times the limit for a line that is then thrown away.
func (r *lineReader) anyLine() (Line, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := r.source.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		more := errors.Is(err, bufio.ErrBufferFull)
		size += len(piece)
		switch {
		case size > r.limit:
			first := append(pieces, piece)[0]
			head := bytes.Clone(first[:min(cutHead, len(first))])
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = r.source.ReadSlice('\n')
			}
			return Line{Data: head, Cut: true}, err
		case more:
			pieces = append(pieces, bytes.Clone(piece))
		default:
			return Line{Data: bytes.Join(append(pieces, piece), nil)}, err
		}
	}
}
