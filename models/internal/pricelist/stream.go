package pricelist

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// stream walks JSON one value at a time, within the bounds on size.
type stream struct {
	*json.Decoder
	file io.Reader
	read int64
	// valueStart is how much had been read when the current member began.
	valueStart int64
}

func newStream(file io.Reader) *stream {
	const byteOrderMark = "\ufeff"
	buffered := bufio.NewReader(file)
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = buffered.Discard(len(byteOrderMark)) // They are in the buffer.
	}
	s := &stream{file: buffered}
	s.Decoder = json.NewDecoder(s)
	s.UseNumber()
	return s
}

// Read feeds the decoder.
func (s *stream) Read(p []byte) (int, error) {
	if s.read > MaxBytes || s.read-s.valueStart > maxValueBytes {
		return 0, ErrTooLarge
	}
	n, err := s.file.Read(p[:min(len(p), 64<<10)])
	s.read += int64(n)
	return n, err
}

// members calls visit, which must consume the value, for each member of the next
// value. A value that is not an object is passed over.
func (s *stream) members(visit func(key string) error) error {
	opening, err := s.Token()
	if _, nests := opening.(json.Delim); err != nil || !nests {
		return err
	}
	for s.More() {
		s.valueStart = s.read
		if opening == json.Delim('[') {
			err = s.skip()
		} else {
			var key json.Token
			if key, err = s.Token(); err == nil {
				name, _ := key.(string)
				err = visit(name)
			}
		}
		if err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}

type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

func (s *stream) skip() error { return s.Decode(&ignored{}) }

// finish checks that nothing follows a walk that ended with err, and words any fault.
func (s *stream) finish(err error) error {
	if err == nil {
		if _, err = s.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			return errors.New("it holds more than one JSON value")
		}
	}
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is empty or cut short")
	case errors.As(err, &syntax):
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return err
}
