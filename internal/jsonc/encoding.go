package jsonc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encoding is how a file's text is stored.
type encoding struct {
	// order is nil for UTF-8.
	order binary.ByteOrder
	mark  string
}

// utf16Order returns the byte order of a UTF-16 document, or nil for any other. It
// needs no byte order mark, since a document starts with ASCII.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// FromUTF16 gives a UTF-16 document as UTF-8, and any other as it is.
func FromUTF16(data []byte) string {
	order := utf16Order(data)
	if order == nil {
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// decode learns the encoding, and refuses text that encode could not restore.
func (e *encoding) decode(data []byte) (string, error) {
	marked := FromUTF16(data)
	e.order = utf16Order(data)
	text := strings.TrimLeft(marked, "\ufeff")
	e.mark = marked[:len(marked)-len(text)]
	if !utf8.ValidString(text) || e.order != nil && !bytes.Equal(e.encode(text), data) {
		return "", errors.New("the text is neither UTF-8 nor UTF-16")
	}
	return text, nil
}

func (e *encoding) encode(text string) []byte {
	if e.order == nil {
		return []byte(e.mark + text)
	}
	units := utf16.Encode([]rune(e.mark + text))
	data := make([]byte, 2*len(units))
	for i, unit := range units {
		e.order.PutUint16(data[2*i:], unit)
	}
	return data
}
