package security

// Redact is the redaction within Clean, which tests hold to its own properties.
func Redact(text string) string {
	var r redactor
	return r.write(text, true)
}
