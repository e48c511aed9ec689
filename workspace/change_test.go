package workspace

import "testing"

func TestQuote(t *testing.T) {
	for path, want := range map[string]string{
		"a b/größe 日本.go": "a b/größe 日本.go", "a\nb": `"a\nb"`, "caf\xe9": `"caf\xe9"`, `a"b`: `"a\"b"`,
		"a\x1b[0m": `"a\x1b[0m"`, "a\u202eb": `"a\u202eb"`, "a ": `"a "`,
	} {
		if got := Quote(path); got != want {
			t.Errorf("Quote(%q) = %s, want %s", path, got, want)
		}
	}
	if (Change{}).Names() == nil {
		t.Error("Names is nil")
	}
}

func TestSecretNames(t *testing.T) {
	for _, path := range []string{".env", "a/.ENV.local", "prod.env", "example.com.env", ".env.example.local", "example.key", "id_ed25519", ".aws/credentials"} {
		if !looksSecret(path) {
			t.Errorf("%s should look secret", path)
		}
	}
	for _, path := range []string{"", ".env.example", ".env.local.sample", "example.env", "env.go", "id_rsa.pub", "key.go", "credentials.go", ".env/bin/run"} {
		if looksSecret(path) {
			t.Errorf("%s should not look secret", path)
		}
	}
}
