// Package security keeps credentials and terminal control codes out of the text
// that coagent8 shows or stores, and secrets out of child environments.
//
// Redaction goes by shape. It stops accidents: a secret that looks like an
// ordinary word, or that was disguised on purpose, passes.
package security

// Clean makes untrusted text safe to show. The result is valid UTF-8, has no
// terminal control codes or bidirectional overrides, ends its lines with \n
// alone, and has [REDACTED] for each credential-shaped string: the keys and tokens
// of well-known services, JWTs, authorization headers, passwords in URLs, PEM
// private keys, and secret-looking values assigned to names such as API_KEY. It
// takes linear time.
func Clean(text string) string {
	var cleaner Cleaner
	return cleaner.Write(text) + cleaner.Flush()
}

// Cleaner is Clean for text that arrives in fragments: however the text is
// split, the outputs joined are Clean of the whole. It holds back only what may
// yet prove to be a credential, always less than 1 KiB. The zero value is ready
// to use, by one goroutine at a time.
type Cleaner struct {
	controls controlFilter
	secrets  redactor
}

// Write takes the next fragment and returns the text that is now safe to show.
func (c *Cleaner) Write(fragment string) string {
	return c.secrets.write(c.controls.write(fragment, false), false)
}

// Flush ends the text and returns what was held back. The Cleaner is then ready
// for a new text.
func (c *Cleaner) Flush() string {
	rest := c.secrets.write(c.controls.write("", true), true)
	*c = Cleaner{}
	return rest
}
