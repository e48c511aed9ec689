// Package project tells what a folder is from its files alone: a project of its
// own, a worktree of a repository, something with checks. It runs nothing.
package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// File is the name of the file that holds a project's checks.
const File = ".coagent8.json"

// Makefile, CMakeLists.txt and requirements.txt are not among these, since mere
// parts of a project, such as its docs, often have one.
var (
	manifests = []string{
		"go.mod", "go.work", "package.json", "deno.json", "deno.jsonc", "pyproject.toml", "setup.py", "Pipfile", "Cargo.toml",
		"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "build.sbt", "deps.edn", "project.clj",
		"Gemfile", "composer.json", "mix.exs", "rebar.config", "gleam.toml", "pubspec.yaml", "Package.swift", "build.zig",
		"stack.yaml", "dune-project",
	}
	manifestEndings = []string{".cabal", ".csproj", ".fsproj", ".sln"}
)

// IsManifest reports whether a file of this name makes its folder a project of
// its own.
func IsManifest(name string) bool {
	ending := filepath.Ext(name)
	return slices.Contains(manifests, name) || ending != name && slices.Contains(manifestEndings, ending)
}

// Folder returns the nearest folder from dir up to root that has a manifest or
// its own File, as a slash path from root. It is "" for the top, and for a dir
// outside root. An installed dependency is no project of the user's.
func Folder(root, dir string) string {
	relative, err := filepath.Rel(root, dir)
	if err != nil || relative == "." || !filepath.IsLocal(relative) {
		return ""
	}
	var nearest, folder string
	for name := range strings.SplitSeq(relative, string(filepath.Separator)) {
		folder = filepath.Join(folder, name)
		entries, _ := os.ReadDir(filepath.Join(root, folder)) // What cannot be listed has no manifest.
		if name == "node_modules" || slices.ContainsFunc(entries, marksEnvironment) {
			break
		}
		if slices.ContainsFunc(entries, marksProject) {
			nearest = folder
		}
	}
	return filepath.ToSlash(nearest)
}

func marksEnvironment(entry fs.DirEntry) bool {
	return entry.Name() == "pyvenv.cfg" || entry.Name() == "conda-meta"
}

func marksProject(entry fs.DirEntry) bool {
	return !entry.IsDir() && (entry.Name() == File || IsManifest(entry.Name()))
}
