package workspace

import (
	"path"
	"slices"
	"strings"
)

const (
	omittedBinary  = "binary"
	omittedLock    = "lock file"
	omittedSecret  = "secret-looking"
	omittedNested  = "nested repository"
	omittedSpecial = "special file"
)

// omission says why a file's patch is not shown, or "".
func omission(file File, binary bool) string {
	switch {
	case looksSecret(file.Path) || looksSecret(file.OldPath):
		return omittedSecret
	case binary:
		return omittedBinary
	case isLockFile(file.Path) && (file.OldPath == "" || isLockFile(file.OldPath)):
		return omittedLock
	default:
		return ""
	}
}

func looksSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	// A template says so in its last word, as .env.example and sample.env do.
	stem := strings.TrimSuffix(name, ".env")
	if slices.Contains([]string{"example", "sample", "template", "tmpl", "dist"}, stem[strings.LastIndexAny(stem, ".-_")+1:]) {
		return false
	}
	switch name {
	case ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dev.vars",
		"credentials", "credentials.json", ".credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml":
		return true
	}
	return isKeyFile(name) || slices.Contains([]string{".env", ".tfstate"}, path.Ext(name)) ||
		strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasPrefix(name, ".env_")
}

func isKeyFile(name string) bool {
	switch path.Ext(name) {
	case ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx":
		return true
	case "":
		return slices.ContainsFunc([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	default:
		return false
	}
}

func isLockFile(file string) bool {
	switch strings.ToLower(path.Base(file)) {
	case "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "deno.lock",
		"go.sum", "go.work.sum", "cargo.lock", "poetry.lock", "pipfile.lock", "uv.lock", "pdm.lock", "pixi.lock",
		"gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock", "podfile.lock", "package.resolved",
		"packages.lock.json", "gradle.lockfile", "flake.lock", ".terraform.lock.hcl":
		return true
	default:
		return false
	}
}
