package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/security"
)

const (
	maxFileBytes = 1 << 20
	// maxBrackets bounds the depth of the parser's recursion.
	maxBrackets = 2000
)

// parseDocument reads JSON with comments and trailing commas. A file with no
// value in it is an empty object.
func parseDocument(name string, data []byte) (*document, error) {
	brackets := bytes.Count(data, []byte("[")) + bytes.Count(data, []byte("{"))
	if len(data) > maxFileBytes || brackets > maxBrackets || bytes.Count(data, []byte(",")) > schema.MaxValues {
		return nil, contract.Errorf(contract.ConfigInvalid,
			"%s is too large or too deeply nested to be a configuration. Check that it is the right file.", name)
	}
	// The parser needs a line end after a last comment.
	doc := &document{name: name, text: append(plainText(data), '\n')}
	if offset := firstInvalidByte(doc.text); offset >= 0 {
		return nil, contract.Errorf(contract.ConfigInvalid,
			"%s: the text is neither UTF-8 nor UTF-16. Save the file as UTF-8.", doc.place(offset))
	}
	root, err := hujson.Parse(bytes.Clone(doc.text))
	if err != nil {
		var emptyErr error
		root, emptyErr = hujson.Parse(append(bytes.Clone(doc.text), "{}"...))
		if emptyErr != nil || root.StartOffset != len(doc.text) {
			return nil, doc.syntaxError(err)
		}
	}
	doc.root = root
	return doc, nil
}

// syntaxError rewords the parser's error, which gives its place only as text
// and counts columns in bytes.
func (d *document) syntaxError(err error) error {
	line, column, offset := 1, 1, 0
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // Else the start of the file will do.
	for range line - 1 {
		offset += bytes.IndexByte(d.text[offset:], '\n') + 1
	}
	offset = min(offset+column-1, len(d.text)-1)

	cause := err.Error()
	if inner := errors.Unwrap(err); inner != nil {
		cause = inner.Error()
	}
	found, _ := utf8.DecodeRune(d.text[offset:])
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the file ends too soon; a closing quote or bracket is missing"
	case found == '"' && strings.HasPrefix(cause, "invalid literal"):
		// The string is not quoted back, as it may hold a secret.
		cause = `this string is not valid; close it on the same line, and write a backslash as \\`
	case strings.ContainsRune("'‘’“”„", found):
		cause = `strings need straight double quotes (")`
	case found == '`':
		cause = "backticks are not JSON; if they are a Markdown code fence, remove both of its lines"
	case isHidden(found):
		cause = fmt.Sprintf("here is an invisible character (%U); remove it or type a plain space", found)
	case found == '#':
		cause = "comments start with //"
	case strings.HasPrefix(cause, "invalid literal"):
		cause = fmt.Sprintf("%.80s; keys and strings need double quotes, and true, false and null small letters", cause)
	}
	return contract.Errorf(contract.ConfigInvalid, "%s: %s. Correct the file and try again.", d.place(offset), security.Clean(cause))
}
