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
	for _, path := range []string{".env", "a/.ENV.local", "prod.env", "example.com.env", ".env.example.local", "example.key", "id_ed25519", ".aws/credentials",
		"id_rsa.bak", "server.key.old", ".env~", "prod.env.bak", ".env.dist.local", "terraform.tfstate.backup", "prod.tfvars", "a.auto.tfvars.json",
		"terraform.tfstate.1700000000.backup", "#.env#", ".server.key.swp", ".netrc.orig", "k.pem.2024-01-02", "k.p12.bak2", "secrets.yml.~1~", "k.key (1)", ".npmrc_old"} {
		if !looksSecret(path) {
			t.Errorf("%s should look secret", path)
		}
	}
	for _, path := range []string{"", ".env.example", ".env.local.sample", "example.env", "env.go", "id_rsa.pub", "key.go", "credentials.go", ".env/bin/run",
		"main.go.bak", "id_rsa.pub.old", ".env.example.bak", "prod.tfvars.example", "example.tfvars", "server.key.go", "config.env.ts", "2024", "~"} {
		if looksSecret(path) {
			t.Errorf("%s should not look secret", path)
		}
	}
}
