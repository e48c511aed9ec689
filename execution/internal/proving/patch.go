package proving

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"coagent8/execution/internal/reviewing"
	"coagent8/execution/internal/testfiles"
	"coagent8/internal/text"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

var (
	// switchesOff are the usual ways in which an added line keeps the tests around it from running.
	switchesOff = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)\.(Skip|Skipf|SkipNow|skipTest)\(|\b(pytest|mark|unittest|test|it|describe|suite|t)\.(skip\w*|importorskip|xfail|only|todo|expectedFailure)\b|` +
			`\b(skip|only|todo): *true|\b(pytestmark|__test__|SkipTest)\b|^//go:build|#\[ignore|@(Disabled|Ignore)\b|\b(os\.Exit|os\._exit|sys\.exit|process\.exit)\(|^exit( 0)?\s*$`)
	})
	// leavesEarly is for the first of some added lines, which may lie inside another test.
	leavesEarly = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(return\b|/\*\s*$|("""|''')\s*$)`)
	})
	definition = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:\b(?:def|class|function|fn|func(?: \([^)]*\))?) +|\bexports\.|^(?:export +)?(?:const|let|var) +)(\w+)|^(\w+) *=[^=]|^\s+(?:async +|static +)*(\w+)\([\w, ]*\) *\{`)
	})
)

// flawOf says why a patch can prove nothing, whatever the checks do. before gives a file's text in the base.
func flawOf(sorted testfiles.Sorted, before func(path string) string) string {
	if len(sorted.Definitions) > 0 {
		return "The prover touched " + workspace.Quote(sorted.Definitions[0].Path) + ", which defines the checks."
	}
	if len(sorted.Tests) == 0 {
		return "The prover wrote no test."
	}
	for _, file := range slices.Concat(sorted.Tests, sorted.Others) {
		if file.Omitted != "" {
			return "The prover's change to " + workspace.Quote(file.Path) + " cannot be read: " + file.Omitted + "."
		}
		if strings.Contains(file.Path+"\n"+strings.Join(added(file), ""), checks.Mark) {
			return checks.Mark + " is written whole in " + workspace.Quote(file.Path) + ", so a check could print it without running the test."
		}
	}
	var tests string
	for _, file := range sorted.Tests {
		runs := added(file)
		written := strings.Join(runs, "")
		switch tests += written; {
		case file.Status == workspace.Added:
		case file.Status != workspace.Modified || file.Deleted > 0:
			return "The prover changed or removed what was in " + workspace.Quote(file.Path) + "."
		case switchesOff().MatchString(written) || slices.ContainsFunc(runs, leavesEarly().MatchString):
			return "What the prover added to " + workspace.Quote(file.Path) + " may switch tests off."
		}
	}
	// Where names are looked up at run time, a test could catch the lack of one and print the word.
	for _, file := range sorted.Others {
		old := before(file.Path)
		for _, match := range definition().FindAllStringSubmatch(strings.Join(added(file), ""), -1) {
			name := match[1] + match[2] + match[3]
			if word := regexp.MustCompile(`\b` + name + `\b`); word.MatchString(tests) && !word.MatchString(old) {
				return "The test uses " + name + ", which only the fix adds."
			}
		}
	}
	return ""
}

// added gives each run of added lines.
func added(file workspace.File) (runs []string) {
	inHunks, inRun := false, false
	for line := range strings.Lines(file.Patch) {
		inHunks = inHunks || strings.HasPrefix(line, "@@")
		text, isAdded := strings.CutPrefix(line, "+")
		switch isAdded = isAdded && inHunks; {
		case isAdded && inRun:
			runs[len(runs)-1] += text
		case isAdded:
			runs = append(runs, text)
		}
		inRun = isAdded
	}
	return runs
}

// doubt is for tests that pass with no fix. They speak against a finding only if each that has code was seen to be opened.
func doubt(c reviewing.Case, tests []workspace.File, opened []string) reviewing.Attempt {
	// A check that the prover was not given may be the only one that runs tests, while a linter opens them and passes.
	for _, check := range c.Commands.Checks {
		if !slices.Contains(c.Passed, check) {
			attempt := unproved("`" + text.OneLine(check) + "` was left out, since it does not pass on this change. If it runs your tests, " +
				"mend it and prove again. The other checks do not fail with the prover's test.")
			attempt.Proof.Unfinished = true // It can be mended with no change to the files.
			return attempt
		}
	}
	var diff string
	seen := false
	for _, file := range tests {
		if switchesOff().MatchString(strings.Join(added(file), "")) {
			return unproved("The checks pass with no fix, but the test in " + workspace.Quote(file.Path) + " may have been skipped.")
		}
		if slices.Contains(opened, file.Path) {
			seen = true
		} else if workspace.IsSource(file.Path) && file.Added > 0 {
			return unproved("The checks pass with no fix, but none was seen to open " + workspace.Quote(file.Path) + ".")
		}
		diff += workspace.Quote(file.Path) + "\n" + file.Patch
	}
	if !seen {
		return unproved("The checks pass with no fix, but none was seen to open the test.")
	}
	attempt := unproved("A test for it passes with no fix.")
	attempt.Doubt = diff
	return attempt
}
