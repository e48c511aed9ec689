package security

import "strings"

const (
	marker = "[REDACTED]"
	// lookBehind is how much of the output a rule may see.
	lookBehind = 192
)

// A match is a rule's answer to "does a credential start here?". Every rule keeps
// three promises, on which Cleaner rests:
//
//   - It looks a bounded distance ahead. So time is linear and little is held.
//   - Once decided, more text would not change its answer. So splits do not matter.
//   - It looks back only at output, and a marker ahead never turns a no into a
//     yes. So a second pass finds nothing new.
type match struct {
	undecided bool
	// length is how many bytes are known to be secret; 0 means no credential.
	length int
	// tail, if set, accepts the bytes that continue the secret, however many.
	tail func(byte) bool
	// inPrivateKey says that more lines of a PEM block may follow.
	inPrivateKey bool
}

func (m match) none() bool { return !m.undecided && m.length == 0 }

// ahead is the text from the place in question on.
type ahead struct {
	text string
	// final says that no more text will come.
	final bool
}

// span counts the leading bytes that accept takes, up to limit. It is open if
// more text could raise the count.
func (a ahead) span(accept func(byte) bool, limit int) (length int, open bool) {
	for length < min(limit, len(a.text)) && accept(a.text[length]) {
		length++
	}
	return length, length < limit && length == len(a.text) && !a.final
}

// startsWith is open if the text so far is too short to tell.
func (a ahead) startsWith(prefix string) (found, open bool) {
	if len(a.text) < len(prefix) {
		return false, !a.final && strings.HasPrefix(prefix, a.text)
	}
	return strings.HasPrefix(a.text, prefix), false
}

func (a ahead) after(length int) ahead { return ahead{a.text[length:], a.final} }

// redactor redacts a stream.
type redactor struct {
	held   string
	recent []byte // the end of the output so far
	secret match  // the secret that is being dropped, if any
}

func (r *redactor) write(fragment string, final bool) string {
	next := ahead{r.held + fragment, final}
	out, start := r.recent, len(r.recent)
	for next.text != "" {
		var found match
		switch {
		case r.secret.tail != nil:
			found = r.continueSecret(next)
		case r.secret.inPrivateKey:
			if found = morePrivateKey(next); !found.undecided {
				r.secret = found
			}
		default:
			if found = findSecret(out[max(0, len(out)-lookBehind):], next); found.none() {
				out, found.length = append(out, next.text[0]), 1
			} else if !found.undecided {
				out, r.secret = append(out, marker...), found
			}
		}
		if found.undecided {
			break
		}
		next = next.after(found.length)
	}
	shown := string(out[start:])
	r.held = strings.Clone(next.text)
	r.recent = append(r.recent[:0], out[max(0, len(out)-lookBehind):]...)
	return shown
}

// continueSecret takes one more byte of the secret's tail, or ends the tail. A
// dot with nothing of the secret after it is a full stop, and stays.
func (r *redactor) continueSecret(next ahead) match {
	needed := 1
	if next.text[0] == '.' {
		needed = 2
	}
	length, open := next.span(r.secret.tail, needed)
	if length == needed {
		return match{length: 1}
	}
	if !open {
		r.secret.tail = nil
	}
	return match{undecided: open}
}

func findSecret(before []byte, next ahead) match {
	if next.text[0] == '-' {
		if found := privateKey(next); !found.none() {
			return found
		}
	}
	if !atWordStart(before) {
		return match{}
	}
	if found := urlPassword(before, next); !found.none() {
		return found
	}
	if found := labelledValue(before, next); !found.none() {
		return found
	}
	return knownToken(next)
}

// atWordStart also holds after an escape such as \n in JSON or %3D in a URL.
func atWordStart(before []byte) bool {
	n := len(before)
	return n == 0 || !isAlphanumeric(before[n-1]) ||
		n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' && isDigit(before[n-2])
}

func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isUpper(c byte) bool        { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool        { return c >= 'a' && c <= 'z' }
func isAlphanumeric(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }
func isWordByte(c byte) bool     { return isAlphanumeric(c) || c == '_' || c == '-' }
func isDottedByte(c byte) bool   { return isWordByte(c) || c == '.' }
func isBase64(c byte) bool       { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }
func isAmong(c byte, set string) bool {
	return strings.IndexByte(set, c) >= 0
}
