package security

// texture is what tells a generated string from one made of words. No field
// falls as the string grows.
type texture struct {
	upper, lower, digit bool
	// longestRun and longestNumber count letters or digits, and digits, in a row.
	longestRun, longestNumber int
	// digitEdges counts digits beside letters; humps, capitals after small letters.
	digitEdges, humps int
}

func measure(text string) (t texture) {
	var previous byte
	run, number := 0, 0
	for i := range len(text) {
		c := text[i]
		t.upper, t.lower, t.digit = t.upper || isUpper(c), t.lower || isLower(c), t.digit || isDigit(c)
		if run++; !isAlphanumeric(c) {
			run = 0
		}
		if number++; !isDigit(c) {
			number = 0
		}
		t.longestRun, t.longestNumber = max(t.longestRun, run), max(t.longestNumber, number)
		if run > 1 && isDigit(c) != isDigit(previous) {
			t.digitEdges++
		}
		if isUpper(c) && isLower(previous) {
			t.humps++
		}
		previous = c
	}
	return t
}

// generated reports whether the body of a prefixed token is more than words
// joined by dashes.
func (t texture) generated() bool {
	return t.longestRun >= 16 || t.longestNumber >= 9 || t.digitEdges >= 5 || t.upper && t.lower && t.digit
}
