// Package workspace decides which folder a call is about, reads that folder's
// state, and applies a patch to it.
package workspace

import (
	"os"
	"path/filepath"

	"coagent8/internal/contract"
	"coagent8/security"
)

// Workspace is the folder that a call is about. Paths are absolute, with links
// resolved.
type Workspace struct {
	// Root is the repository's top level, else Dir.
	Root string
	// Dir is the folder that the caller named: Root or one below it.
	Dir string
}

// Options say where the workspace may come from.
type Options struct {
	// Path is the caller's choice, if any. A relative one starts at Default.
	Path string
	// Default is the host's root, else our working directory.
	Default string
	Env     security.Env
}

// NeedsDefault reports whether Default matters: a host need not be asked for its
// root otherwise.
func (o Options) NeedsDefault() bool { return !filepath.IsAbs(o.Env.ExpandHome(o.Path)) }

// Resolve finds the workspace. It runs no Git.
func Resolve(options Options) (Workspace, error) {
	path := options.Env.ExpandHome(options.Path)
	if options.NeedsDefault() {
		path = filepath.Join(options.Default, path)
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(dir) {
		return Workspace{}, contract.Errorf(contract.WorkspaceInvalid,
			"The workspace %s does not exist or cannot be opened. Set %s to the project's folder.", path, contract.WorkspaceArgument)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Workspace{}, contract.Errorf(contract.WorkspaceInvalid,
			"The workspace %s is not a folder. Set %s to the project's folder.", path, contract.WorkspaceArgument)
	}
	home, _ := os.Stat(options.Env.Home())
	tooWide := func(folder string) bool {
		info, err := os.Stat(folder)
		return filepath.Dir(folder) == folder || err == nil && home != nil && os.SameFile(info, home)
	}
	if options.Path == "" && tooWide(dir) {
		return Workspace{}, contract.Errorf(contract.WorkspaceInvalid,
			"No workspace was given, and %s is too wide to assume. Set %s to the project's folder.", dir, contract.WorkspaceArgument)
	}
	// A repository of dotfiles must not widen a plain folder to the whole home.
	for folder := dir; !tooWide(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return Workspace{Root: folder, Dir: dir}, nil
		}
	}
	return Workspace{Root: dir, Dir: dir}, nil
}

// Locate returns an existing file's path from Root, with forward slashes. A
// relative path is tried from Dir, then from Root. ok is false if the file is
// missing, or outside the workspace once links are followed.
func (w Workspace) Locate(path string) (relative string, ok bool) {
	candidates := []string{filepath.Join(w.Dir, path), filepath.Join(w.Root, path)}
	if filepath.IsAbs(path) {
		candidates = []string{path}
	}
	for _, candidate := range candidates {
		resolved, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		if relative, err := filepath.Rel(w.Root, resolved); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), true
		}
	}
	return "", false
}
