package project

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var (
	goComment = pattern(`//.*`)
	goUse     = pattern(`(?m)^\s*use\s*(\([^)]*\)|\S+)`)
)

func goChecks(s *survey) bool {
	source := s.first("go.work", "go.mod")
	var patterns []string
	// In a workspace, ./... does not reach the other modules.
	for _, use := range goUse().FindAllStringSubmatch(goComment().ReplaceAllString(s.read("go.work"), ""), -1) {
		for module := range strings.FieldsSeq(strings.Trim(use[1], "()")) {
			if module = path.Clean(strings.Trim(module, `"`)); plainPath().MatchString(module) && filepath.IsLocal(module) {
				patterns = append(patterns, "./"+path.Join(module, "..."))
			} else {
				s.skip("%s uses %q, which is outside this folder or needs quoting, so it is not checked.", s.name(source), module)
			}
		}
	}
	if len(patterns) == 0 {
		if !s.has("go.mod") {
			return false
		}
		source, patterns = "go.mod", []string{"./..."}
	}
	s.add("go vet "+strings.Join(patterns, " "), source, "")
	s.add("go test "+strings.Join(patterns, " "), source, "")
	return true
}

var cargoWorkspace = pattern(`(?m)^\s*\[\s*workspace\s*[\].]`)

func cargoChecks(s *survey) bool {
	if !s.has("Cargo.toml") {
		return false
	}
	command := "cargo test"
	if cargoWorkspace().MatchString(s.read("Cargo.toml")) {
		command += " --workspace"
	}
	s.add(command, "Cargo.toml", "")
	return true
}

func jvmChecks(s *survey) bool {
	gradle := s.first("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle")
	switch {
	case s.has("pom.xml"):
		s.add(s.wrapper("mvn", "mvnw", ".cmd")+" -B test", "pom.xml", "")
	case gradle != "":
		// A daemon that is already running would do the work outside a check's limits.
		s.add(s.wrapper("gradle", "gradlew", ".bat")+" --no-daemon test", gradle, "")
	default:
		return false
	}
	return true
}

// wrapper returns how to start the project's own copy of a program, if it has one.
func (s *survey) wrapper(program, script, windowsEnding string) string {
	if windows {
		script += windowsEnding
	}
	way := s.nearest(script)
	if way == "" {
		return program
	}
	if info, err := os.Stat(filepath.Join(s.dir, way)); !windows && err == nil && info.Mode()&0o100 == 0 {
		return "sh " + way
	}
	if way == script {
		way = "./" + way
	}
	return filepath.FromSlash(way)
}

// makeRule matches the targets of a rule, and no assignment.
var makeRule = pattern(`(?m)^([^\t\n#:=][^\n#:=]*)::?(?:[^:=]|$)`)

func makeChecks(s *survey) bool {
	file := s.first("GNUmakefile", "makefile", "Makefile")
	if file == "" {
		return false
	}
	var targets []string
	for line := range strings.Lines(strings.ReplaceAll(s.read(file), "\\\n", " ")) {
		if rule := makeRule().FindStringSubmatch(line); rule != nil {
			targets = append(targets, strings.Fields(rule[1])...)
		}
	}
	for _, target := range []string{"test", "tests", "check"} {
		if slices.Contains(targets, target) {
			s.add("make "+target, file, "")
			return true
		}
	}
	s.skip("%s has no target test or check.", file)
	return false
}
