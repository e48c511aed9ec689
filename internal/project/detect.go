package project

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coagent8/internal/jsonc"
	"coagent8/storage"
)

const (
	maxManifestBytes = 4 << 20
	windows          = runtime.GOOS == "windows"
)

// Check is a command line that a project's files suggest.
type Check struct {
	Command string `json:"command"`
	// Source is the file that suggests it, as a slash path from where it runs.
	Source string `json:"source"`
	// Script is what the command stands for, if the file says.
	Script string `json:"script,omitempty"`
}

// Detected is what Detect found. Its texts come from the project, uncleaned.
type Detected struct {
	Checks []Check
	// Skipped are sentences on what looked like a check, and will not do as one.
	Skipped []string
}

// A stack adds the checks of one toolchain, and reports whether it found tests.
type stack func(*survey) (tested bool)

// Detect finds the checks to run in folder, a slash path from root. It looks into
// the parts of a project, such as web or packages/api, for the toolchains that
// have no tests in folder itself.
func Detect(root, folder string) Detected {
	var found Detected
	top := newSurvey(&found, root, folder, "")
	stacks := []stack{goChecks, nodeChecks, pythonChecks, cargoChecks, jvmChecks}
	untested := slices.DeleteFunc(slices.Clone(stacks), func(detect stack) bool { return detect(top) })
	// Beside a toolchain's own command, Make would mostly run the same tests again.
	if len(untested) == len(stacks) && makeChecks(top) {
		return found
	}
	for _, part := range top.parts("") {
		inner := newSurvey(&found, root, folder, part)
		// Another repository has its own checks, and is not in our checkouts.
		if inner.has(".git") || !slices.ContainsFunc(inner.entries, marksPart) {
			continue
		}
		if !plainPath().MatchString(part) {
			top.skip("The folder %q has a name that needs quoting. Run `coagent8 init` inside it.", part)
			continue
		}
		for _, detect := range untested {
			detect(inner)
		}
	}
	return found
}

// plainPath matches what every shell takes as it stands.
var plainPath = pattern(`^[\pL\pN_.][\pL\pN_./-]*$`)

var (
	// groups hold parts, and asides hold what is not the project's own code.
	groups = []string{"apps", "crates", "libs", "modules", "packages", "services"}
	asides = []string{
		"node_modules", "vendor", "third_party", "build", "dist", "target", "out", "tmp",
		"doc", "docs", "example", "examples", "samples", "templates", "fixtures", "testdata", "test", "tests",
	}
)

func marksPart(entry fs.DirEntry) bool {
	return IsManifest(entry.Name()) || entry.Name() == "requirements.txt"
}

// survey is the search of one folder.
type survey struct {
	found *Detected
	// part is the way to dir from where the commands run.
	root, dir, part string
	entries         []fs.DirEntry
}

func newSurvey(found *Detected, root, folder, part string) *survey {
	s := &survey{found: found, root: root, dir: filepath.Join(root, folder, part), part: part}
	s.entries = s.list("")
	return s
}

func (s *survey) list(folder string) []fs.DirEntry {
	entries, _ := os.ReadDir(filepath.Join(s.dir, folder)) // What cannot be listed suggests nothing.
	return entries
}

func (s *survey) parts(group string) (parts []string) {
	for _, entry := range s.list(group) {
		name := entry.Name()
		if !entry.IsDir() || strings.HasPrefix(name, ".") || slices.Contains(asides, name) {
			continue
		}
		parts = append(parts, path.Join(group, name))
		if group == "" && slices.Contains(groups, name) {
			parts = append(parts, s.parts(name)...)
		}
	}
	return parts
}

func (s *survey) has(name string) bool { return s.first(name) != "" }

// first returns the first of names that is in the folder, or "".
func (s *survey) first(names ...string) string {
	for _, name := range names {
		if slices.ContainsFunc(s.entries, func(entry fs.DirEntry) bool { return entry.Name() == name }) {
			return name
		}
	}
	return ""
}

// nearest returns the way to the nearest of names, here or above, or "".
func (s *survey) nearest(names ...string) string {
	for up, dir := "", s.dir; len(dir) >= len(filepath.Clean(s.root)); up, dir = up+"../", filepath.Dir(dir) {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return up + name
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// read returns a file's text with plain line ends, or "" if it cannot be read.
func (s *survey) read(name string) string {
	content, _ := storage.Read(filepath.Join(s.dir, name), maxManifestBytes)
	return lineEnds.Replace(strings.TrimLeft(jsonc.FromUTF16(content), "\ufeff"))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (s *survey) add(command, source, script string) {
	if s.part != "" {
		command = "cd " + filepath.FromSlash(s.part) + " && " + command
	}
	s.found.Checks = append(s.found.Checks, Check{Command: command, Source: s.name(source), Script: script})
}

// name is how the user knows a file of the folder.
func (s *survey) name(file string) string { return path.Join(s.part, file) }

func (s *survey) skip(format string, args ...any) {
	s.found.Skipped = append(s.found.Skipped, fmt.Sprintf(format, args...))
}
