// Package ignored decides which of the user's ignored files a private checkout gets.
package ignored

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// kind is what an ignored file or folder is for.
type kind int

const (
	// local is what has no other kind: generated sources, settings, data.
	local kind = iota
	// shared goes whole to every checkout.
	shared
	// wanted is shared by name, and not by its looks.
	wanted
	output
	// cache is made again by its tool, and secret is the user's alone.
	cache
	secret
	repository
)

// kindOf judges one path by itself, whatever holds it.
func (s Survey) kindOf(name string, folder bool) kind {
	base := path.Base(name)
	holds := func(relative string) bool {
		_, err := os.Lstat(filepath.Join(s.Root, name, relative))
		return err == nil
	}
	switch base {
	case "node_modules", "bower_components", "jspm_packages", "vendor", "Pods", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", ".pnp.data.json",
		"Cargo.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "Gemfile.lock", "composer.lock",
		".venv", "__pypackages__", ".eggs", ".pixi", ".dart_tool",
		"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md", "REVIEW.md", ".cursorrules":
		return shared
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", "htmlcov", ".coverage", ".nyc_output",
		".cache", ".turbo", ".nx", ".parcel-cache", ".eslintcache", ".pnpm-store", ".gradle", ".direnv", ".terraform", ".zig-cache", ".DS_Store":
		return cache
	case ".git", ".hg", ".svn", ".jj":
		return repository
	case ".ssh", ".aws", ".gnupg", ".secrets", "secrets":
		return secret
	}
	switch extension := path.Ext(base); {
	case extension == ".egg-info":
		return shared
	case !folder && s.LooksSecret(name):
		return secret
	case !folder && extension == ".pyc":
		return cache
	case !folder && slices.Contains([]string{".o", ".obj", ".class", ".tsbuildinfo"}, extension):
		return output
	case !folder:
		return local
	case holds("pyvenv.cfg"), holds("conda-meta"), base == "deps" && holds("../mix.exs"):
		return shared
	case holds(".git"):
		return repository
	case holds("CACHEDIR.TAG"), base == "target" && holds("../Cargo.toml"):
		return cache
	case strings.HasPrefix(base, "cmake-build-"),
		slices.Contains([]string{"dist", "build", "_build", "out", "lib", "bin", "obj", "target", ".next", ".nuxt", ".output", ".build"}, base):
		return output
	default:
		return local
	}
}

// withheld says that something of this kind stays behind, even in a folder that goes.
func (k kind) withheld() bool { return k >= cache }
