package security

import (
	"bytes"
	"strings"
)

const (
	maxValueLookAhead = 128
	leastValue        = 16
	leastPassword     = 10
)

// secrecy is how strongly a name says that its value is a secret.
type secrecy uint8

const (
	notSecret   secrecy = iota
	maybeSecret         // a "key" may as well index a map
	secret
	password // chosen by a person, so it need not look random
)

// A label is what the text before a value says about it.
type label struct {
	secrecy secrecy
	// literal says that the value cannot be an expression in a program.
	literal bool
}

// labelledValue finds a secret-looking value after a name such as API_KEY=,
// "password": or --token, or after an authorization scheme.
func labelledValue(before []byte, next ahead) match {
	if len(before) == 0 || !isAmong(before[len(before)-1], "=:> \t\"'`") {
		return match{}
	}
	// These start an operator, a variable or a mask.
	if !isPasswordByte(next.text[0]) || isAmong(next.text[0], "=$%&*") {
		return match{}
	}
	label := labelOf(before)
	if label.secrecy == notSecret {
		return match{}
	}
	accept := isValueByte
	if label.secrecy == password {
		accept = isPasswordByte
	}
	length, open := next.span(accept, maxValueLookAhead)
	if open {
		return match{undecided: true}
	}
	isCode := length < min(len(next.text), maxValueLookAhead) && isAmong(next.text[length], "([")
	value := strings.TrimRight(next.text[:length], ".")
	if isCode || !label.fits(value) {
		return match{}
	}
	return match{length: len(value), tail: accept}
}

func isValueByte(c byte) bool    { return isDottedByte(c) || isBase64(c) || c == '~' }
func isPasswordByte(c byte) bool { return isValueByte(c) || isAmong(c, "!@#$%^&*?") }
func isBlank(c byte) bool        { return c == ' ' || c == '\t' }
func isQuote(c byte) bool        { return isAmong(c, "\"'`\\") }

// labelOf reads backwards over a quote, an operator and a name.
func labelOf(before []byte) label {
	before, quote := cutTrailing(before, isQuote)
	before, blank := cutTrailing(before, isBlank)
	before, operator := cutTrailing(before, func(c byte) bool { return isAmong(c, "=:>") })
	switch string(operator) {
	case "":
		if len(blank) == 0 {
			return label{}
		}
		return labelOfWord(before)
	case "=", ":", ":=", "=>":
	default:
		return label{}
	}
	before, _ = cutTrailing(before, func(c byte) bool { return isBlank(c) || isQuote(c) || c == ']' })
	_, name := cutTrailing(before, isWordByte)
	isVariable := len(blank) == 0 && !bytes.ContainsAny(name, "abcdefghijklmnopqrstuvwxyz")
	return label{secrecyOf(string(name)), len(quote) > 0 || isVariable || bytes.Contains(name, []byte("-"))}
}

// labelOfWord covers the names that need no operator: flags and schemes.
func labelOfWord(before []byte) label {
	before, word := cutTrailing(before, isWordByte)
	switch {
	case bytes.HasPrefix(word, []byte("--")):
		return label{secrecyOf(string(word)), true}
	case bytes.EqualFold(word, []byte("bearer")):
		return label{secret, true}
	case bytes.EqualFold(word, []byte("basic")), bytes.EqualFold(word, []byte("token")):
		before, _ = cutTrailing(before, func(c byte) bool { return isBlank(c) || isQuote(c) || c == ':' })
		if _, header := cutTrailing(before, isAlphanumeric); bytes.EqualFold(header, []byte("authorization")) {
			return label{password, true}
		}
	}
	return label{}
}

func secrecyOf(name string) secrecy {
	name = strings.TrimRight(name, "0123456789_")
	lower := strings.ToLower(name)
	switch {
	case hasAnySuffix(lower, "password", "passwd", "passphrase", "_pwd", "_pass"):
		return password
	case hasAnySuffix(lower, "token", "secret", "credential", "credentials", "secret_key_base", "_auth"):
		return secret
	case !strings.HasSuffix(lower, "key"):
		return notSecret
	}
	qualifier := lower[:len(lower)-len("key")]
	switch word := strings.TrimRight(qualifier, "_-"); {
	case hasAnySuffix(word, "api", "access", "secret", "private", "auth", "signing", "encryption", "master", "account"):
		return secret
	case hasAnySuffix(word, "public", "pub", "cache", "idempotency"):
		return notSecret
	case word != qualifier && name == strings.ToUpper(name):
		return secret
	case word != qualifier || word == "" || strings.HasSuffix(name, "Key"):
		return maybeSecret
	}
	return notSecret
}

// fits reports whether value looks like a secret, given its label. Names of
// variables, paths and phrases do not.
func (l label) fits(value string) bool {
	least := leastValue
	if l.secrecy == password {
		least = leastPassword
	}
	if len(value) < least || strings.HasPrefix(value, "syn_sess_") {
		return false
	}
	shape := measure(value)
	random := shape.digit && (shape.digitEdges >= 5 || len(value) >= 20 && 3*(shape.digitEdges+shape.humps) >= len(value))
	mixed := shape.upper && shape.lower && shape.digit
	switch {
	case l.secrecy == maybeSecret:
		return random && mixed && shape.longestRun >= leastValue
	case isAmong(value[0], "/.~"):
		return random && mixed && !strings.Contains(value, ".")
	case l.literal:
		return random || mixed || shape.longestRun >= leastValue && shape.digit || shape.longestRun >= 24 ||
			l.secrecy == password && (shape.digit || 4*shape.humps >= len(value))
	}
	return random || shape.longestNumber >= 8 && (shape.upper || shape.lower) ||
		mixed && strings.ContainsAny(value, "+/!@#") && !strings.Contains(value, ".")
}

func hasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

func hasSuffix(text []byte, suffix string) bool { return bytes.HasSuffix(text, []byte(suffix)) }

// cutTrailing splits text before its last run of bytes that accept takes.
func cutTrailing(text []byte, accept func(byte) bool) (rest, run []byte) {
	start := len(text)
	for start > 0 && accept(text[start-1]) {
		start--
	}
	return text[:start], text[start:]
}
