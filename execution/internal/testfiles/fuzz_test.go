package testfiles

import (
	"slices"
	"strings"
	"testing"
)

// A script is found after any whole command, and what follows a line hides none of its own.
func FuzzNamedScripts(f *testing.F) {
	for _, seed := range []string{"", "make test", `cd "a b" && bash -o pipefail ./t.sh`, `sh -c 'go run ./x; make -f y'`, `A=1 py -3 .\t.py | (tee "")`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		own := namedScripts("", line)
		// A quotation may be open, and a backslash may continue the line.
		if strings.ContainsAny(line, `"'\`) {
			return
		}
		for _, separator := range []string{" && ", ";", "\n", "\r\n"} {
			more := namedScripts("", line+separator+"./last.sh")
			if slices.Contains(more, "") || len(more) < len(own) || !slices.Equal(more[:len(own)], own) {
				t.Fatalf("%q names %q, and with %q after it %q", line, own, separator, more)
			}
			if len(more) != len(own)+1 || !strings.HasSuffix(more[len(own)], "last.sh") {
				t.Fatalf("after %q and %q, the script is not among %q", line, separator, more)
			}
		}
	})
}
