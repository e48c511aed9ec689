package workspace

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	omittedBinary  = "binary"
	omittedLock    = "lock file"
	omittedSecret  = "secret-looking"
	omittedPointer = "LFS pointer"
	omittedNested  = "nested repository"
	omittedSpecial = "special file"

	omittedGenerated = "generated"
	omittedMinified  = "minified"
	omittedOutputs   = "notebook outputs"
	omittedSubmodule = "submodule"
	trimmedSubmodule = "submodule's files"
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

var pointerLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+ ](version https://git-lfs\.github\.com/spec/v1|(oid|ext-\d-\w+) sha256:[0-9a-f]{64}|size \d+)\n$`)
})

// isPointerPatch is true if a patch shows an LFS pointer and nothing else, so no
// text can hide behind a pointer's first line.
func isPointerPatch(patch []byte) bool {
	_, hunk, _ := bytes.Cut(patch, []byte("\n@@ "))
	_, lines, _ := bytes.Cut(hunk, []byte("\n"))
	if len(lines) == 0 || !bytes.HasPrefix(lines[1:], []byte("version ")) {
		return false
	}
	for line := range bytes.Lines(lines) {
		if !pointerLine().Match(line) {
			return false
		}
	}
	return bytes.Contains(lines, []byte("oid sha256:"))
}

// copyMark matches the end of a name that an editor, a backup or a variant adds.
var copyMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([~#]|[-._ ]?\(?\d+\)?|[-._ ](bak|bk|bkp|back|backup|old|new|orig|original|prev|previous|save|saved|copy|tmp|temp|` +
		`rej|sw[a-p]|un|v|disabled|local|dev|development|test|stage|staging|prod|production|txt|b64|base64|gz|bz|xz|zst|zip|tar|tgz)|[-._ ])$`)
})

// looksSecret judges a copy, such as id_rsa.bak or .env~, by its original.
func looksSecret(file string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(path.Base(file)), ".#"), "#")
	// What follows a template's name may be a backup's mark. Anything else, as in
	// .env.example.local, says that it has been filled in.
	if isTemplate(strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "~"), ".bak"), ".orig")) {
		return false
	}
	for {
		// Vim puts a dot before the name of its swap file.
		if isSecretName(name) || strings.HasPrefix(name, ".") && isSecretName(name[1:]) {
			return true
		}
		mark := copyMark().FindString(name)
		if mark == "" {
			return false
		}
		name = strings.TrimSuffix(name, mark)
	}
}

// isTemplate goes by the last word, as in .env.example and sample.env.
func isTemplate(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".env"), ".tfvars")
	return slices.Contains([]string{"example", "sample", "template", "tmpl", "dist"}, stem[strings.LastIndexAny(stem, ".-_")+1:])
}

func isSecretName(name string) bool {
	switch name {
	case ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dev.vars",
		"credentials", "credentials.json", ".credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml":
		return true
	}
	return isKeyFile(name) || slices.Contains([]string{".env", ".tfstate", ".tfvars"}, path.Ext(name)) ||
		strings.HasSuffix(name, ".tfvars.json") || strings.HasSuffix(name, ".tfstate.json") ||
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
