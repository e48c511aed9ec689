package checks

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/security"
	"coagent8/storage"
)

// cache is where a build tool writes outside a project.
type cache struct {
	// signs are the files and programs, separated by spaces, which suggest that
	// the tool will run. Only then are missing folders made.
	signs string
	paths []string
}

const (
	gradleSigns = "gradle gradlew build.gradle build.gradle.kts settings.gradle settings.gradle.kts"
	mavenSigns  = "mvn mvnw pom.xml"
)

// buildCaches gives the places as they are on Linux. Where a tool keeps programs
// or settings beside its cache, only the cache's own folders are named.
func buildCaches(env security.Env) []cache {
	// place is a variable's value, or else a path under base.
	place := func(variable, base, path string) string { return cmp.Or(env.Get(variable), under(base, path)) }
	home := env.Home()
	caches, data := place("XDG_CACHE_HOME", home, ".cache"), place("XDG_DATA_HOME", home, ".local/share")

	goFile := readSettings(place("GOENV", configHome(env), "go/env"))
	goSetting := func(name, fallback string) string { return cmp.Or(env.Get(name), goFile.Get(name), fallback) }
	goPath, _, _ := strings.Cut(goSetting("GOPATH", under(home, "go")), ":")

	npmFile := readSettings(cmp.Or(env.Get("npm_config_userconfig"), place("NPM_CONFIG_USERCONFIG", home, ".npmrc")))
	npmSetting := func(name, fallback string) string {
		variable := "npm_config_" + strings.ReplaceAll(name, "-", "_")
		return env.ExpandHome(cmp.Or(env.Get(variable), env.Get(strings.ToUpper(variable)), npmFile.Get(name), fallback))
	}
	cargo := place("CARGO_HOME", home, ".cargo")

	return []cache{
		{"go go.mod go.work", []string{
			goSetting("GOCACHE", under(caches, "go-build")),
			goSetting("GOMODCACHE", under(goPath, "pkg/mod")),
			under(goPath, "pkg/sumdb"),
		}},
		{"golangci-lint .golangci.yml .golangci.yaml", []string{place("GOLANGCI_LINT_CACHE", caches, "golangci-lint")}},
		{"staticcheck staticcheck.conf", []string{place("STATICCHECK_CACHE", caches, "staticcheck")}},
		{"npm npx package.json", append(
			allUnder(npmSetting("cache", under(home, ".npm")), "_cacache _logs _prebuilds"),
			under(caches, "node-gyp"))},
		{"yarn yarn.lock", []string{place("YARN_CACHE_FOLDER", caches, "yarn"), place("YARN_GLOBAL_FOLDER", home, ".yarn/berry")}},
		{"", []string{under(data, "yarn/berry")}},
		{"pnpm pnpm-lock.yaml", []string{
			npmSetting("store-dir", under(place("PNPM_HOME", data, "pnpm"), "store")),
			npmSetting("cache-dir", under(caches, "pnpm")),
		}},
		{"corepack yarn yarn.lock pnpm pnpm-lock.yaml", []string{place("COREPACK_HOME", caches, "node/corepack")}},
		{"bun bun.lock bun.lockb", []string{place("BUN_INSTALL_CACHE_DIR", place("BUN_INSTALL", home, ".bun"), "install/cache")}},
		{"deno deno.json deno.jsonc", []string{place("DENO_DIR", caches, "deno")}},
		{"pip pip3 requirements.txt pyproject.toml setup.py", []string{place("PIP_CACHE_DIR", caches, "pip")}},
		{"uv uvx uv.lock", []string{place("UV_CACHE_DIR", caches, "uv")}},
		{"poetry poetry.lock", []string{place("POETRY_CACHE_DIR", caches, "pypoetry")}},
		{"cargo Cargo.toml", append(allUnder(cargo, "registry git"), env.Get("CARGO_TARGET_DIR"))},
		{"", allUnder(cargo, ".package-cache .package-cache-mutate")}, // Lock files, not folders.
		{gradleSigns, allUnder(place("GRADLE_USER_HOME", home, ".gradle"), "caches wrapper daemon native notifications workers .tmp")},
		{mavenSigns, []string{under(home, ".m2/repository"), under(place("MAVEN_USER_HOME", home, ".m2"), "wrapper")}},
		{"dotnet", []string{place("NUGET_PACKAGES", home, ".nuget/packages"), place("NUGET_HTTP_CACHE_PATH", data, "NuGet/http-cache")}},
		{"composer composer.json", []string{place("COMPOSER_CACHE_DIR", caches, "composer")}},
		{"zig build.zig", []string{place("ZIG_GLOBAL_CACHE_DIR", caches, "zig")}},
		{"ccache", []string{place("CCACHE_DIR", caches, "ccache")}},
	}
}

func configHome(env security.Env) string {
	return cmp.Or(env.Get("XDG_CONFIG_HOME"), under(env.Home(), ".config"))
}

// under gives "" when the base is unknown.
func under(base, path string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, path)
}

func allUnder(base, names string) []string {
	var paths []string
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, under(base, name))
	}
	return paths
}

// readSettings reads a tool's file of NAME=VALUE lines, if there is one.
func readSettings(path string) security.Env {
	if !filepath.IsAbs(path) {
		return nil
	}
	data, _ := storage.Read(path, 1<<20) // Without it, the defaults hold.
	var settings security.Env
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			settings = append(settings, strings.TrimSpace(name)+"="+strings.Trim(value, " \t\r\n\""))
		}
	}
	return settings
}

// needs holds the words of the commands, and the names in the top two levels of
// the checkout and in their folder.
type needs map[string]bool

func surveyNeeds(options Options) needs {
	found := needs{}
	lines := strings.NewReplacer("'", "", `"`, "").Replace(options.Prepare + "\n" + strings.Join(options.Commands, "\n"))
	for command := range strings.FieldsFuncSeq(lines, func(r rune) bool { return strings.ContainsRune("\n;&|()", r) }) {
		words := strings.Fields(command)
		program := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
		for i, word := range words {
			// A path such as $HOME/go names a tool only where a program can be meant.
			if folder, name := path.Split(word); folder == "" || i == program || strings.HasSuffix(folder, "bin/") {
				found[name] = true
			}
		}
	}
	found.addNames(options.Dir, 2)
	if options.Folder != "" {
		found.addNames(filepath.Join(options.Dir, options.Folder), 1)
	}
	return found
}

func (n needs) addNames(folder string, levels int) {
	entries, _ := os.ReadDir(folder) // As many as could be read.
	for _, entry := range entries {
		n[entry.Name()] = true
		if levels > 1 && entry.IsDir() {
			n.addNames(filepath.Join(folder, entry.Name()), levels-1)
		}
	}
}

func (n needs) any(signs string) bool {
	return slices.ContainsFunc(strings.Fields(signs), func(sign string) bool { return n[sign] })
}
