package security

import "strings"

const (
	maxArmourLabel = 48
	// maxKeyGap is the most text between two lines of a key: headers, or the
	// quotes, line numbers and diff marks of the text that it is pasted into.
	maxKeyGap    = 160
	leastKeyLine = 40
)

// privateKey finds the start of a PEM private key. The BEGIN line alone is not
// one: code that parses keys contains it.
func privateKey(next ahead) match {
	begin := armour(next, "-----BEGIN ")
	if begin.length == 0 {
		return begin
	}
	body := morePrivateKey(next.after(begin.length))
	if !body.inPrivateKey || strings.Contains(next.text[:begin.length+body.length], marker) {
		return match{undecided: body.undecided}
	}
	body.length += begin.length
	return body
}

// morePrivateKey reaches to the key's next line or through its END line. With
// neither near, the key was cut short, and what follows is ordinary text.
func morePrivateKey(next ahead) match {
	for gap := range maxKeyGap {
		rest := next.after(gap)
		if rest.text == "" {
			return match{undecided: !rest.final}
		}
		if end := armour(rest, "-----END "); !end.none() {
			return match{undecided: end.undecided, length: gap + end.length}
		}
		length, open := rest.span(isBase64, leastKeyLine)
		if open {
			return match{undecided: true}
		}
		if length == leastKeyLine && measure(rest.text[:length]).upper {
			return match{length: gap + length, tail: isBase64, inPrivateKey: true}
		}
	}
	return match{}
}

// armour matches a private key's BEGIN or END line.
func armour(next ahead, opening string) match {
	const dashes = "-----"
	if found, open := next.startsWith(opening); !found {
		return match{undecided: open}
	}
	rest := next.after(len(opening))
	label, open := rest.span(func(c byte) bool { return isUpperOrDigit(c) || c == ' ' }, maxArmourLabel)
	if open || !strings.Contains(rest.text[:label], "PRIVATE KEY") {
		return match{undecided: open}
	}
	if found, open := rest.after(label).startsWith(dashes); !found {
		return match{undecided: open}
	}
	return match{length: len(opening) + label + len(dashes)}
}
