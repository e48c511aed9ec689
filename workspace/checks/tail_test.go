package checks

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("Zq7Xw", 7) + "Z"
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("Zq7Xw9Kd", 8)+"\n", 80) + "-----END PRIVATE KEY-----"
	for _, secret := range []string{token, key} {
		for after := outputLimit - 60; after < outputLimit+10; after++ {
			var output tail
			stream := strings.Repeat("é", outputLimit) + " " + secret + " " + strings.Repeat("-", after)
			for ; stream != ""; stream = stream[min(37, len(stream)):] {
				_, _ = output.Write([]byte(stream[:min(37, len(stream))]))
			}
			got := output.end()
			if strings.ContainsAny(got, "Zq7Xw") || !utf8.ValidString(got) || len(got) > outputLimit || !strings.HasPrefix(got, cutMark) {
				t.Fatalf("with %d bytes after the secret, got %d: %.80q", after, len(got), got)
			}
		}
	}
}

func TestMemoryDoesNotGrowWithTheStream(t *testing.T) {
	t.Parallel()
	var output tail
	chunk := []byte(strings.Repeat("x", 32<<10))
	for range 64 {
		_, _ = output.Write(chunk)
	}
	if held := cap(output.kept); held > 4*len(chunk) {
		t.Errorf("%d bytes are held", held)
	}
}
