package config

import (
	"bytes"
	"unicode/utf8"

	"coagent8/internal/jsonc"
)

// plainText undoes what editors and shells do on saving: it gives UTF-8 with no
// byte order mark, and \n line ends. Bytes that are not UTF-8 are kept.
func plainText(data []byte) []byte {
	data = bytes.TrimLeft([]byte(jsonc.FromUTF16(data)), "\ufeff")
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// firstInvalidByte returns the offset of the first byte that is not UTF-8, or -1.
func firstInvalidByte(text []byte) int {
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			return offset
		}
		offset += size
	}
	return -1
}
