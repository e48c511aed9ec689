package relocate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/security"
	"coagent8/storage"
)

// Python makes environments that stay outside the checkout import its code, where
// an editable install would lead them to the user's. env has been through Env.
func (m Move) Python(env security.Env, commands []string) security.Env {
	var first []string
	for _, prefix := range m.environments(env, commands) {
		first = append(first, m.editables(prefix)...)
	}
	// Poetry finds its environment by the project's path, unless one is active.
	if _, err := os.Stat(filepath.Join(m.To, "poetry.lock")); err == nil && env.Get("VIRTUAL_ENV") == "" && !isFolder(filepath.Join(m.To, ".venv")) {
		for _, prefix := range poetryEnvironments(env) {
			if found := m.editables(prefix); len(found) > 0 {
				env, first = env.With("VIRTUAL_ENV", prefix), append(first, found...)
				break
			}
		}
	}
	shared := env.Get("UV_PROJECT_ENVIRONMENT")
	if _, private := below(m.To, shared); filepath.IsAbs(shared) && !private {
		env = env.With("UV_NO_SYNC", "1") // It would install the checkout into the user's environment.
	}
	if len(first) == 0 {
		return env
	}
	var folders []string
	for _, folder := range append(first, filepath.SplitList(env.Get("PYTHONPATH"))...) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return env.With("PYTHONPATH", strings.Join(folders, listSeparator))
}

// environments are the folders in which the commands may find a Python.
func (m Move) environments(env security.Env, commands []string) []string {
	prefixes := []string{env.Get("VIRTUAL_ENV"), env.Get("CONDA_PREFIX"), env.Get("UV_PROJECT_ENVIRONMENT"), filepath.Join(env.Home(), ".local")}
	for _, folder := range filepath.SplitList(env.Get("PATH")) {
		if prefixes = append(prefixes, filepath.Dir(folder)); filepath.Base(folder) == "shims" {
			prefixes = append(prefixes, matching(filepath.Dir(folder), "versions/*", "installs/python/*")...)
		}
	}
	for _, word := range Words(strings.Join(commands, " ")) {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(env.ExpandHome(word))))
	}
	// What prepare copies by itself, or a link to elsewhere, has not been rewritten.
	for _, name := range []string{".venv", "venv"} {
		if info, err := os.Lstat(filepath.Join(m.To, name)); err != nil || !info.IsDir() {
			prefixes = append(prefixes, filepath.Join(m.From, name))
		}
	}
	return slices.DeleteFunc(prefixes, func(prefix string) bool { return !filepath.IsAbs(prefix) })
}

func poetryEnvironments(env security.Env) []string {
	if folder := env.Get("POETRY_VIRTUALENVS_PATH"); folder != "" {
		return matching(folder, "*")
	}
	caches := cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Home(), ".cache"))
	return slices.Concat(matching(cmp.Or(env.Get("POETRY_CACHE_DIR"), filepath.Join(caches, "pypoetry")), "virtualenvs/*"),
		matching(env.Home(), "Library/Caches/pypoetry/virtualenvs/*", "AppData/Local/pypoetry/Cache/virtualenvs/*"))
}

// editables lists the checkout's counterpart of each of the user's folders that an
// environment imports from.
func (m Move) editables(prefix string) (folders []string) {
	for _, packages := range matching(prefix, "lib/python*/*-packages", "Lib/site-packages") {
		for _, file := range matching(packages, "*.pth", "*.egg-link", "*editable*.py") {
			content, _ := storage.Read(file, 1<<20) // What cannot be read cannot be imported through.
			// A finder has each package's own path in quotes, and the others a folder on each line.
			finder := strings.HasSuffix(file, ".py")
			for part := range strings.FieldsFuncSeq(string(content), func(r rune) bool { return r == '\n' || r == '\r' || finder && (r == '\'' || r == '"') }) {
				if finder {
					part = strings.TrimSuffix(filepath.Clean(part), string(filepath.Separator)+"__init__.py")
					if _, inside := m.Name(part); !inside || !strings.Contains(string(content), "'"+strings.TrimSuffix(filepath.Base(part), ".py")+"'") {
						continue
					}
					part = filepath.Dir(part)
				}
				if moved, inside := m.Path(part); inside {
					folders = append(folders, moved)
				}
			}
		}
	}
	return folders
}

// matching is filepath.Glob below a folder whose own name is no pattern.
func matching(folder string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		first, rest, deeper := strings.Cut(pattern, "/")
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if matches, _ := filepath.Match(first, entry.Name()); matches && deeper {
				paths = append(paths, matching(filepath.Join(folder, entry.Name()), rest)...)
			} else if matches {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
