package debuglog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxStringBytes = 300

// An outliner copies JSON with each string cleaned and clipped, or withheld.
type outliner struct {
	log     *Log
	decoder *json.Decoder
	// streamed says that a text may go on in other lines.
	streamed bool
	out      []byte
}

// outline stops where the line would be clipped, or proves not to be JSON.
func (l *Log) outline(line []byte, streamed bool) string {
	o := outliner{log: l, decoder: json.NewDecoder(bytes.NewReader(line)), streamed: streamed}
	o.decoder.UseNumber()
	o.value("", false)
	return string(o.out)
}

// value copies the value of a key, and reports whether to go on.
func (o *outliner) value(key string, withheld bool) bool {
	token, err := o.decoder.Token()
	if err != nil || len(o.out) > maxEntryBytes {
		return false
	}
	withheld = withheld || namesSecret(key) || containsAny(key, "env", "mcp_servers", "mcpservers") || o.streamed && containsAny(key, "delta")
	switch token := token.(type) {
	case json.Delim:
		return o.members(token, key, withheld)
	case string:
		if key != "type" && key != "stop_reason" && (withheld || o.streamed && holdsFragment(key)) {
			o.out = fmt.Appendf(o.out, "(%d bytes)", len(token))
		} else {
			o.out = strconv.AppendQuote(o.out, o.log.clean(token, maxStringBytes))
		}
	case nil:
		o.out = append(o.out, "null"...)
	default:
		o.out = fmt.Append(o.out, token)
	}
	return true
}

// members copies an object, or an array, whose elements keep its key.
func (o *outliner) members(opening json.Delim, key string, withheld bool) bool {
	o.out = append(o.out, byte(opening))
	for first := true; o.decoder.More(); first = false {
		if !first {
			o.out = append(o.out, ',')
		}
		if opening == '{' {
			name, _ := o.decoder.Token() // A failure shows at the value.
			key, _ = name.(string)
			o.out = append(strconv.AppendQuote(o.out, o.log.clean(key, maxStringBytes)), ':')
		}
		if !o.value(key, withheld) {
			return false
		}
	}
	closing, err := o.decoder.Token()
	if err == nil {
		o.out = fmt.Append(o.out, closing)
	}
	return err == nil
}

// holdsFragment knows the keys under which CLIs send a text in pieces. No piece can
// be redacted alone, so the turn logs its answer whole instead.
func holdsFragment(key string) bool {
	return slices.Contains([]string{"text", "thinking", "data", "chunk", "output", "result"}, key)
}

func namesSecret(name string) bool {
	return containsAny(name, "key", "token", "secret", "password", "credential", "headers")
}

func containsAny(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
