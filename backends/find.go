package backends

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/security"
)

// FindOptions say which CLI to find, and for whom.
type FindOptions struct {
	Traits Traits
	Env    security.Env
	// Configured is backends.<id>.executable.
	Configured string
	// Workspace is never searched, whatever PATH says: a repository must not
	// choose the program that runs.
	Workspace string
}

// Find locates a CLI without starting anything. The CLI's Env is options.Env,
// with PATH extended if a script's interpreter needs that.
func Find(options FindOptions) (CLI, error) {
	traits := options.Traits
	name, source := options.Configured, "backends."+traits.ID+".executable"
	if traits.PathVariable != "" && options.Env.Get(traits.PathVariable) != "" {
		name, source = options.Env.Get(traits.PathVariable), traits.PathVariable
	}
	if name != "" {
		if path := options.locate(name); path != "" {
			return options.launch(path)
		}
		return CLI{}, contract.Errorf(contract.CLINotFound,
			"%s names %s, which is not an executable file. Give the absolute path of %s there, or remove the setting.",
			source, name, traits.Title)
	}
	path := options.locate(traits.Command)
	if path == "" && traits.InstallPlaces != nil {
		path = firstExecutable(expand(traits.InstallPlaces(options.Env)))
	}
	if path == "" {
		return CLI{}, contract.Errorf(contract.CLINotFound, "%s is not installed. %s", traits.Title, traits.InstallHint)
	}
	return options.launch(path)
}

// locate resolves an absolute path or a bare command name. A relative path
// would depend on the workspace, so it finds nothing.
func (o FindOptions) locate(name string) string {
	name = o.Env.ExpandHome(strings.Trim(name, `"`))
	switch {
	case filepath.IsAbs(name):
		return firstExecutable([]string{name})
	case filepath.Base(name) != name:
		return ""
	}
	if path := o.search(filepath.SplitList(o.Env.Get("PATH")), name); path != "" {
		return path
	}
	return o.search(expand(usualFolders(o.Env)), name)
}

func (o FindOptions) search(folders []string, name string) string {
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path := firstExecutable([]string{filepath.Join(folder, name)}); path != "" && !o.inWorkspace(folder) {
			return path
		}
	}
	return ""
}

func (o FindOptions) inWorkspace(folder string) bool {
	// A workspace that holds the home folder holds the user's own installs too.
	return o.Workspace != "" && within(o.Workspace, folder) && !within(o.Workspace, o.Env.Home())
}

func within(root, path string) bool {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}

func firstExecutable(paths []string) string {
	for _, path := range paths {
		candidates := []string{path}
		if runtime.GOOS == "windows" {
			// npm leaves a shell script under the bare name, beside its shim.
			candidates = []string{path + ".exe", path + ".cmd", path + ".bat"}
			if filepath.Ext(path) != "" {
				candidates = append(candidates, path)
			}
		}
		for _, candidate := range candidates {
			if proc.IsProgram(candidate) {
				return candidate
			}
		}
	}
	return ""
}

// expand resolves glob patterns, the most recently installed match first.
func expand(patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			paths = append(paths, pattern)
			continue
		}
		// Only * is special: a home folder may have a bracket in its name.
		matches, _ := filepath.Glob(strings.ReplaceAll(pattern, "[", "[[]"))
		slices.SortStableFunc(matches, func(a, b string) int { return stampOf(b).modified.Compare(stampOf(a).modified) })
		paths = append(paths, matches...)
	}
	return paths
}
