package project

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coagent8/internal/proc"
	"coagent8/security"
)

const (
	maxSurveyed = 100
	maxSources  = 32
)

// A toolchain says where a project's dependencies are installed. It names only folders
// of sources: the tools keep their credentials right beside them.
type toolchain struct {
	// signs are the files that mark its projects, and inside are patterns under such a
	// project's folder. Both are separated by spaces.
	signs, inside string
	// shared gives the folders that all of the user's projects use.
	shared func() []string
}

const sitePackages = "lib/python*/site-packages Lib/site-packages"

func toolchains(env security.Env) []toolchain {
	place := func(variable, inHome string) string {
		return cmp.Or(env.Get(variable), filepath.Join(env.Home(), inHome))
	}
	under := func(variable, inHome, patterns string) func() []string {
		return func() []string { return matching(place(variable, inHome), patterns) }
	}
	return []toolchain{
		{"go.mod go.work", "", func() []string { return goLibrary(env) }},
		{"Cargo.toml", "", under("CARGO_HOME", ".cargo", "registry/src git/checkouts")},
		{"package.json deno.json deno.jsonc", "node_modules", nil},
		{"pyproject.toml setup.py requirements.txt Pipfile", "*env*/lib/python*/site-packages *env*/Lib/site-packages", func() []string {
			return matching(cmp.Or(env.Get("VIRTUAL_ENV"), place("CONDA_PREFIX", ".local")), sitePackages)
		}},
		{"pom.xml", "", func() []string { return matching(env.Home(), ".m2/repository") }},
		{"build.gradle build.gradle.kts settings.gradle settings.gradle.kts", "", under("GRADLE_USER_HOME", ".gradle", "caches/modules-2/files-2.1")},
		{"Gemfile", "vendor/bundle/ruby/*/gems", under("GEM_HOME", ".gem", "gems ruby/*/gems")},
		{"composer.json", "vendor", nil},
		{"mix.exs", "deps", nil},
		{"Package.swift", ".build/checkouts", nil},
		{"pubspec.yaml", "", under("PUB_CACHE", ".pub-cache", "hosted")},
	}
}

// Sources finds the folders with the sources of a project's dependencies, as absolute paths
// without links. It looks for manifests at the top, above each of near (slash paths from
// root), and in the project's parts. The project's files only choose among known places:
// no path or link of theirs leads out of root. env's PATH must not lead into root.
func Sources(root string, near []string, env security.Env) []string {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil
	}
	var found []string
	add := func(folders ...string) {
		for _, folder := range folders {
			folder, err := filepath.EvalSymlinks(folder)
			if err != nil {
				continue
			}
			if info, err := os.Stat(folder); err == nil && info.IsDir() && !slices.Contains(found, folder) {
				found = append(found, folder)
			}
		}
	}
	known, modules := toolchains(env), ""
	for _, folder := range surveyed(root, near) {
		s := &survey{dir: filepath.Join(root, folder)}
		for i, tool := range known {
			if !slices.ContainsFunc(strings.Fields(tool.signs), func(sign string) bool { return isFile(filepath.Join(s.dir, sign)) }) {
				continue
			}
			for _, installed := range matching(s.dir, tool.inside) {
				// A link could lead anywhere.
				if resolved, _ := filepath.EvalSymlinks(installed); strings.EqualFold(resolved, installed) {
					add(installed)
				}
			}
			if tool.shared != nil {
				add(tool.shared()...)
				known[i].shared = nil
			}
		}
		if isFile(filepath.Join(s.dir, "go.mod")) {
			modules += s.read("go.mod") + "\n"
		}
	}
	add(goModules(env, modules)...)
	return found[:min(len(found), maxSources)]
}

// surveyed lists the folders in which to look for manifests, the likeliest first.
func surveyed(root string, near []string) []string {
	folders := []string{"."}
	for _, name := range slices.Concat(near, newSurvey(nil, root, "", "").parts("")) {
		for ; filepath.IsLocal(name) && len(folders) < maxSurveyed && !slices.Contains(folders, name); name = path.Dir(name) {
			folders = append(folders, name)
		}
	}
	return folders
}

func isFile(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

// matching takes base literally, and finds nothing unless it is absolute.
func matching(base, patterns string) (found []string) {
	if !filepath.IsAbs(base) {
		return nil
	}
	for pattern := range strings.FieldsSeq(patterns) {
		names, _ := fs.Glob(os.DirFS(base), pattern) // The patterns are ours.
		for _, name := range names {
			found = append(found, filepath.Join(base, name))
		}
	}
	return found
}

// goLibrary finds the standard library beside the go on PATH.
func goLibrary(env security.Env) []string {
	top := goSetting(env, "GOROOT")
	if program, err := filepath.EvalSymlinks(proc.LookPath("go", env.Get("PATH"))); top == "" && err == nil {
		top = filepath.Dir(filepath.Dir(program))
	}
	// A version manager's shim has no library beside it.
	if len(matching(top, "src/runtime/runtime.go")) == 0 {
		return nil
	}
	return matching(top, "src")
}

// goModules gives the module cache's folders for the hosts that the go.mod files name. The
// cache as a whole has clones too, whose addresses may hold passwords.
func goModules(env security.Env, manifests string) []string {
	if manifests == "" {
		return nil
	}
	hosts := map[string]bool{}
	for word := range strings.FieldsSeq(manifests) {
		host, _, _ := strings.Cut(strings.Trim(word, `"`), "/")
		hosts[host] = strings.Index(host, ".") > 0
	}
	first, _, _ := strings.Cut(cmp.Or(goSetting(env, "GOPATH"), filepath.Join(env.Home(), "go")), string(filepath.ListSeparator))
	return slices.DeleteFunc(matching(cmp.Or(goSetting(env, "GOMODCACHE"), filepath.Join(first, "pkg", "mod")), "*.*"), func(folder string) bool {
		host, _, _ := strings.Cut(filepath.Base(folder), "@")
		return !hosts[host]
	})
}

// goSetting also knows what `go env -w` has stored.
func goSetting(env security.Env, name string) string {
	settings := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
	switch runtime.GOOS {
	case "windows":
		settings = env.Get("APPDATA")
	case "darwin":
		settings = filepath.Join(env.Home(), "Library", "Application Support")
	}
	var stored security.Env
	if file := cmp.Or(env.Get("GOENV"), filepath.Join(settings, "go", "env")); filepath.IsAbs(file) {
		stored = strings.Split(new(survey).read(file), "\n")
	}
	return cmp.Or(env.Get(name), stored.Get(name))
}
