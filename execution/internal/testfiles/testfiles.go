// Package testfiles tells the tests of a change, and the files that define its checks,
// from the code that they judge. It goes by names, and runs nothing.
package testfiles

import (
	"path"
	"slices"
	"strings"

	"coagent8/execution/internal/checking"
	"coagent8/internal/project"
	"coagent8/workspace"
)

// Folders, and patterns for a file's own name.
const (
	testFolders = "test tests spec __tests__ __mocks__ __snapshots__ __fixtures__ testdata test_data e2e cypress Tests androidTest"
	testNames   = "*_test.* *_tests.* *_unittest.* *_spec.rb *_spec.lua *.test.* *.spec.* *.test-d.ts *.cy.* test_*.* test-*.* test.* tests.* *.t *.bats *.snap " +
		"*.feature *Test.java *Tests.java *IT.java *Test.kt *Tests.kt *Test.php *Test.cs *Tests.cs *Tests.swift *Spec.scala *Spec.hs *.Tests.ps1"
	definitionNames = "conftest.py sitecustomize.py usercustomize.py pytest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml setup.cfg tox.ini noxfile.py " +
		"ruff.toml .ruff.toml mypy.ini .flake8 .coveragerc Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.y*ml Rakefile .rspec " +
		"package.json .npmrc deno.json* bunfig.toml tsconfig*.json jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* setupTests.* .mocharc* " +
		"ava.config.* .taprc karma.conf.* playwright.config.* cypress.config.* .nycrc* .c8rc* eslint.config.* .eslintrc* .eslintignore biome.json* " +
		".golangci.* nextest.toml clippy.toml phpunit.xml* run*test.sh run*tests.sh"
)

// Sorted has each file of a change once. A rename counts as a deletion and an addition.
type Sorted struct {
	Tests, Definitions, Others []workspace.File
}

// Sort goes by each ecosystem's conventions, the project's own patterns, and the
// scripts that its commands name.
func Sort(change workspace.Change, commands checking.Commands) (sorted Sorted) {
	scripts := namedScripts(commands.Folder, commands.Checks...)
	add := func(file workspace.File) {
		switch name := path.Base(file.Path); {
		case matches(definitionNames, name), strings.HasSuffix("/"+file.Path, "/.cargo/config.toml"),
			// It decides whether any test of its package runs.
			strings.HasSuffix(name, "_test.go") && strings.Contains(file.Patch, "\n+func TestMain("):
			sorted.Definitions = append(sorted.Definitions, file)
		case isTest(file.Path, commands.Tests):
			sorted.Tests = append(sorted.Tests, file)
		case scripts.Match(file.Path):
			sorted.Definitions = append(sorted.Definitions, file)
		default:
			sorted.Others = append(sorted.Others, file)
		}
	}
	for _, file := range change.Files {
		if file.OldPath != "" {
			add(workspace.File{Status: workspace.Deleted, Path: file.OldPath})
			file.Status, file.OldPath = workspace.Added, ""
		}
		add(file)
	}
	return sorted
}

// Judges are the tests and the definitions.
func (s Sorted) Judges() []workspace.File { return slices.Concat(s.Tests, s.Definitions) }

// Altered are the files by which a change may have lowered its own bar.
func (s Sorted) Altered() []workspace.File {
	return append(Without(s.Tests, workspace.Added), s.Definitions...)
}

// Without leaves out the files of one status.
func Without(files []workspace.File, status workspace.Status) []workspace.File {
	return slices.DeleteFunc(slices.Clone(files), func(file workspace.File) bool { return file.Status == status })
}

// Paths lists the files' paths.
func Paths(files []workspace.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func isTest(name string, own project.Patterns) bool {
	folders := strings.Split(path.Dir(name), "/")
	return own.Match(name) || matches(testNames, path.Base(name)) ||
		slices.ContainsFunc(folders, func(folder string) bool { return among(testFolders, folder) || strings.HasSuffix(folder, ".Tests") })
}

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
