package delegate

import (
	"strings"
	"testing"
)

// Only a message that starts with the word gives up, and its reason is one short line.
func FuzzGivenUp(f *testing.F) {
	for _, seed := range []string{"", "**CANNOT:** no key\n\nMore.", "CANNOT:\r\n\r\na\r\n\r\nb", "I CANNOT: say"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if err := GivenUp("Done. " + message); err != nil {
			t.Fatalf("after other words, %q gave %v", message, err)
		}
		err := GivenUp("CANNOT:" + message)
		if err == nil || strings.ContainsAny(err.Error(), "\r\n") || len(err.Error()) > 400 {
			t.Fatalf("%q gave %v", message, err)
		}
		if !strings.Contains(message, "\r") {
			if crlf := GivenUp("CANNOT:" + strings.ReplaceAll(message, "\n", "\r\n")); crlf.Error() != err.Error() {
				t.Fatalf("%q, with CRLF, is %q", err, crlf)
			}
		}
	})
}
