package backends

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/security"
	"coagent8/workspace"
)

// ErrMisplaced marks the CLI_NOT_FOUND of a path that the user configured. It
// must not be taken for "not installed", and passed over.
var ErrMisplaced = errors.New("the configured path is missing")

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
// with PATH trimmed of the workspace, and extended if a script's interpreter
// needs that.
func Find(options FindOptions) (CLI, error) {
	options.Env = workspace.TrimPath(options.Env, options.Workspace)
	traits := options.Traits
	name, source := options.Configured, "backends."+traits.ID+".executable"
	if traits.PathVariable != "" && options.Env.Get(traits.PathVariable) != "" {
		name, source = options.Env.Get(traits.PathVariable), traits.PathVariable
	}
	if name != "" {
		if path := options.locate(name); path != "" {
			return options.launch(path)
		}
		return CLI{}, errors.Join(ErrMisplaced, contract.Errorf(contract.CLINotFound,
			"%s names %s, which is not an executable file. Give the absolute path of %s there, or remove the setting.",
			source, name, traits.Title))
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
	if path := search(filepath.SplitList(o.Env.Get("PATH")), name); path != "" {
		return path
	}
	return search(expand(usualFolders(o.Env)), name)
}

func search(folders []string, name string) string {
	for _, folder := range folders {
		if path := firstExecutable([]string{filepath.Join(folder, name)}); path != "" {
			return path
		}
	}
	return ""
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
