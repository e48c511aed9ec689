package security_test

import (
	"strings"
	"testing"

	"coagent8/security"
)

const (
	hidden = "[REDACTED]"
	// The made-up secrets are put together from parts, so that scanners pass them.
	random  = "q7Zr2LmX9vBt4KdW8nYc3HsJ6pFg1TaE5uRo"
	keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	begin   = "-----BEGIN RSA " + "PRIVATE KEY-----"
	end     = "-----END RSA " + "PRIVATE KEY-----"
	gitHash = "3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b"
	uuid    = "8f14e45f-ceea-467a-9575-6c1d2b3a4f5e"
)

// withSecrets marks each secret as «secret».
var withSecrets = []string{
	"key «sk-ant-" + "api03-" + random + "».",
	"«sk-proj-" + random + "_" + random + "», then",
	"(«sk-" + random + "»)",
	"«sk-" + "abcdefghijklmnopqrstuvwx»",
	"-«sk-" + random + "»",
	`"line\n«sk-` + random + `»\n"`,
	"next%3D«ghp_" + random + "»&a=b",
	"«github_pat_" + "11ABCDEFG0_" + random + "»",
	"id «AKIA" + "IOSFODNN7EXAMPLE» in",
	"«xoxb-" + "1234567890-1234567890-" + random + "»",
	"?key=«AIza" + random + "»&x=1",
	"«ya29." + random + "». Next",
	"«npm_" + random + "»",
	"«glpat-" + random + "»",
	"«eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random + "».",
	"Authorization: Bearer «" + random + "»\n",
	"authorization: bearer «abcdef0123456789abcdef»",
	`"Authorization": "Basic «dXNlcjpwYXNzd29yZA==»"`,
	"postgres://admin:«hunter2»@db:5432/app",
	"redis://:«p@ss:word»@[::1]:6379",
	"https://«ghp_" + random + "»:«x-oauth-basic»@example.com",
	"API_KEY=«" + random + "»",
	"export SERVICE_TOKEN='«" + gitHash + "»'",
	"aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY»",
	`{"clientSecret": "«` + random + `»", "id": 1}`,
	`{\"api_key\":\"«` + random + `»\"}`,
	`env["DB_PASSWORD"] = "«Tr0ub4dor&3xyz»"`,
	"PGPASSWORD=«!correct-horse-9» psql",
	"x-api-key: «" + random + "»",
	"tool --token «" + random + "» --verbose",
	"token := `«" + random + "»`",
	"SECRET=«" + strings.Repeat(random, 100) + "» end",
	"a\n«" + begin + "\n" + keyLine + "\n" + keyLine + "\nabc=\n" + end + "»\nb",
	`{"pem": "«` + begin + `\n` + keyLine + `\nabc=\n` + end + `»\n"}`,
	"+«" + begin + "\n+Proc-Type: 4,ENCRYPTED\n+\n+" + keyLine + "\n+" + end + "»",
	"[log] «" + begin + "\n[log] " + keyLine + "\n[log] " + end + "»",
	"«" + begin + "\n" + keyLine + "»\nThe key was cut short, and this text stays.",
}

var ordinary = []string{
	"", "The token is a secret, and the key opens the door.",
	"commit " + gitHash, "id: " + uuid, "key: " + uuid, `cacheKey = "` + gitHash + `"`, "CACHE_KEY=" + gitHash,
	"token = getToken()", "token = oauth2AccessTokenValue", "secret := cfg.S3Bucket.SecretAccessKey",
	"apiKey = process.env.OPENAI_API_KEY_2", "password = readPasswordFromTerminal(fd)", "key = sha256DigestOfPayload",
	"if token == expectedTokenForUser1 {", "password: string;", "max_tokens: 1234567890123456789",
	"task-" + random, "risk-assessment-for-the-2024-release", ".sk-fading-circle-animation-2 {}",
	"session_handle=syn_sess_0123456789abcdef01234567", "token=syn_sess_0a1b2c3d4e5f6a7b8c9d0e1f",
	"npm_config_registry", "hf_hub_download(repo)", "Bearer authentication-scheme tokens",
	"Authorization: Bearer YOUR_ACCESS_TOKEN_HERE", "Authorization: Bearer ${TOKEN}", "API_KEY=$OTHER_API_KEY_NUMBER_2",
	"SSL_KEY=/etc/ssl/private/Server2024.pem", `const tokenKey = "auth.token.v2.storage"`,
	`PUBLIC_KEY="` + random + `"`, `monkey = "` + random + `"`, "integrity sha512-" + keyLine,
	"http://localhost:8080/a@b", "https://example.com:443", "git@example.com:a/b.git", "ssh://git@example.com:22/a",
	"postgres://user:${PASSWORD}@db", `"postgres://%s:%s@%s"`,
	`strings.HasPrefix(text, "` + begin + `")`, begin + "\n...\n" + end,
	"-----BEGIN CERTIFICATE-----\n" + keyLine + "\n-----END CERTIFICATE-----",
	"naïve 日本語 👩‍💻",
}

func unmarked(marked string) string { return strings.NewReplacer("«", "", "»", "").Replace(marked) }

func TestRedactHidesSecretsAndNothingAroundThem(t *testing.T) {
	t.Parallel()
	for _, marked := range withSecrets {
		parts := strings.Split(marked, "«")
		for i, part := range parts[1:] {
			_, rest, _ := strings.Cut(part, "»")
			parts[i+1] = rest
		}
		if got, want := security.Redact(unmarked(marked)), strings.Join(parts, hidden); got != want {
			t.Errorf("Redact(%.200q)\n got %.200q\nwant %q", marked, got, want)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	t.Parallel()
	for _, text := range ordinary {
		if got := security.Clean(text); got != text {
			t.Errorf("Clean(%q) = %q", text, got)
		}
	}
}

func TestRedactKeepsBytesThatCleanWouldChange(t *testing.T) {
	t.Parallel()
	const text = "a\xff\r\n\x1b[1m"
	if got := security.Redact(text); got != text {
		t.Errorf("Redact(%q) = %q", text, got)
	}
}
