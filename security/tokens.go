package security

import "strings"

const (
	maxTokenLookAhead = 128
	maxJWTHeader      = 512
	maxURLPassword    = 256
)

// A tokenShape is a credential that announces itself with a prefix.
type tokenShape struct {
	prefix string
	body   func(byte) bool
	// least is the shortest body.
	least int
	// wordLike marks a prefix that ordinary names have too, such as "sk-" in a
	// style sheet: the body must then look generated.
	wordLike bool
}

var tokenShapes = [...]tokenShape{
	{"sk-ant-", isWordByte, 16, false},
	{"sk-proj-", isWordByte, 16, false},
	{"sk-", isWordByte, 16, true},
	{"sk_live_", isAlphanumeric, 16, false},
	{"sk_test_", isAlphanumeric, 16, false},
	{"rk_live_", isAlphanumeric, 16, false},
	{"whsec_", isBase64, 24, false},
	{"xai-", isAlphanumeric, 32, false},
	{"gsk_", isAlphanumeric, 32, false},
	{"pplx-", isAlphanumeric, 32, false},
	{"hf_", isAlphanumeric, 30, false},
	{"ghp_", isAlphanumeric, 20, false},
	{"gho_", isAlphanumeric, 20, false},
	{"ghu_", isAlphanumeric, 20, false},
	{"ghs_", isAlphanumeric, 20, false},
	{"ghr_", isAlphanumeric, 20, false},
	{"github_pat_", isWordByte, 20, true},
	{"glpat-", isDottedByte, 20, false},
	{"xoxa-", isWordByte, 10, true},
	{"xoxb-", isWordByte, 10, true},
	{"xoxc-", isWordByte, 10, true},
	{"xoxe-", isWordByte, 10, true},
	{"xoxp-", isWordByte, 10, true},
	{"xoxr-", isWordByte, 10, true},
	{"xoxs-", isWordByte, 10, true},
	{"xapp-", isWordByte, 20, true},
	{"AKIA", isUpperOrDigit, 16, false},
	{"ASIA", isUpperOrDigit, 16, false},
	{"AIza", isWordByte, 30, false},
	{"ya29.", isDottedByte, 20, false},
	{"GOCSPX-", isWordByte, 20, false},
	{"npm_", isAlphanumeric, 30, false},
	{"pypi-AgE", isWordByte, 30, false},
}

func isUpperOrDigit(c byte) bool { return isUpper(c) || isDigit(c) }

func knownToken(next ahead) match {
	if !isAlphanumeric(next.text[0]) {
		return match{}
	}
	for i := range tokenShapes {
		if shape := &tokenShapes[i]; shape.prefix[0] == next.text[0] {
			if found := shape.match(next); !found.none() {
				return found
			}
		}
	}
	return webToken(next)
}

func (s *tokenShape) match(next ahead) match {
	if found, open := next.startsWith(s.prefix); !found {
		return match{undecided: open}
	}
	body := next.after(len(s.prefix))
	length, open := body.span(s.body, maxTokenLookAhead)
	if length < s.least || s.wordLike && !measure(body.text[:length]).generated() {
		return match{undecided: open}
	}
	return match{length: len(s.prefix), tail: s.body}
}

// webToken finds a JWT, whose header is a JSON object in base64.
func webToken(next ahead) match {
	const leastPart = 8
	if found, open := next.startsWith("eyJ"); !found {
		return match{undecided: open}
	}
	header, open := next.span(isWordByte, maxJWTHeader)
	if open || header < leastPart {
		return match{undecided: open}
	}
	if found, open := next.after(header).startsWith("."); !found {
		return match{undecided: open}
	}
	if length, open := next.after(header+1).span(isDottedByte, leastPart); length < leastPart {
		return match{undecided: open}
	}
	return match{length: header, tail: isDottedByte}
}

// urlPassword finds the password in scheme://user:password@host. Placeholders
// such as $PASSWORD, %s and *** are not passwords.
func urlPassword(before []byte, next ahead) match {
	if !hasSuffix(before, ":") {
		return match{}
	}
	scheme, _ := cutTrailing(before[:len(before)-1], func(c byte) bool { return c != ':' && inAuthority(c) })
	if !hasSuffix(scheme, "://") || isAmong(next.text[0], "${*@") {
		return match{}
	}
	length, open := next.span(func(c byte) bool { return c != '[' && inAuthority(c) }, maxURLPassword)
	if open {
		return match{undecided: true}
	}
	password := next.text[:max(0, strings.LastIndexByte(next.text[:length], '@'))]
	if password == "%s" || password == "%v" {
		return match{}
	}
	return match{length: len(password)}
}

func inAuthority(c byte) bool { return c > ' ' && !isAmong(c, "/\\\"'`<>,") }
