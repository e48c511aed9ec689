package initializing

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/result"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// How an init can end.
const (
	initWritten   = "written"
	initPreviewed = "previewed"
	initExists    = "exists"
	initNoneFound = "none_found"
	initNoneRan   = "none_ran"
)

// initReport is what Init has to say. docs/reports.schema.json describes it.
type initReport struct {
	Outcome  string          `json:"outcome"`
	Folder   string          `json:"folder"`
	File     string          `json:"file"`
	Found    []project.Check `json:"found"`
	Skipped  []string        `json:"skipped"`
	Checks   []checks.Result `json:"checks"`
	Written  []string        `json:"written"`
	Warnings []string        `json:"warnings"`

	outcome result.Result
}

func newInitReport(ws workspace.Workspace) *initReport {
	folder := project.Folder(ws.Root, ws.Dir)
	return &initReport{
		Folder: folder, File: filepath.Join(ws.Root, folder, project.File),
		Found: []project.Check{}, Skipped: []string{}, Written: []string{},
	}
}

// take makes what was found fit to show, and returns the commands to try.
func (r *initReport) take(found project.Detected) (commands []string) {
	for _, sentence := range found.Skipped {
		r.Skipped = append(r.Skipped, security.Clean(sentence))
	}
	for _, check := range found.Checks {
		if len(commands) == call.MaxChecks {
			r.Skipped = append(r.Skipped, fmt.Sprintf("Only %d of %d checks are offered. One script at the top can run them all.", call.MaxChecks, len(found.Checks)))
			break
		}
		check.Source, check.Script = security.Clean(check.Source), security.Clean(check.Script)
		r.Found, commands = append(r.Found, check), append(commands, check.Command)
	}
	return commands
}

// missingProgram matches the last words of a launcher that lacks what it should start.
const missingProgram = `(?m)(?:python[\d.]*(?:\.exe)?: No module named \w+|\] Error 127|is not recognized as an internal or external command,\s+.*)\s*\z`

// neverRan tells a check that says nothing of the code from one that failed.
func neverRan(tried checks.Result) bool {
	// A shell's codes for a program that it cannot start or find, and cmd's.
	unstarted := tried.ExitCode != nil && slices.Contains([]int{126, 127, 9009}, *tried.ExitCode)
	return tried.Status == checks.NotRun || tried.Status == checks.Fail && (unstarted || regexp.MustCompile(missingProgram).MatchString(tried.Output))
}

// choose keeps a check that failed, or later reviews would pass without it.
func (r *initReport) choose(commands []string) {
	for i, command := range commands {
		switch tried := r.outcome.Checks[i]; {
		case neverRan(tried):
			r.outcome.Warn(fmt.Sprintf("`%s` could not run, so it is left out. Install what it needs, then add it to %s or, with no such file, run this again.", command, project.File))
			continue
		case tried.Status != checks.Pass:
			r.outcome.Warn(fmt.Sprintf("`%s` fails already. It is kept, and blocks every review and delegation until you mend it or take it out of %s.", command, project.File))
		}
		r.Written = append(r.Written, command)
	}
}

// findings lists what was found, and what was passed over.
func (r *initReport) findings() string {
	lines := []string{fmt.Sprintf("Found no checks in %q.", filepath.Dir(r.File))}
	if len(r.Found) > 0 {
		var rows [][]string
		for _, check := range r.Found {
			source := check.Source
			if check.Script != "" {
				source += fmt.Sprintf(": %q", check.Script)
			}
			rows = append(rows, []string{"", check.Command, "from " + source})
		}
		lines = []string{fmt.Sprintf("Found %s in %q:", text.Count(len(r.Found), "check"), filepath.Dir(r.File)), text.Table(rows)}
	}
	for _, sentence := range r.Skipped {
		lines = append(lines, "Skipped: "+sentence)
	}
	return strings.Join(lines, "\n")
}

func (r *initReport) preview() string {
	return r.findings() + "\n\nA yes tries them in a private checkout, writes " + project.File + ", and lets agents run them from now on."
}

func (r *initReport) text() string {
	switch r.Outcome {
	case initExists:
		return fmt.Sprintf("%q exists, and was left alone. Edit it, or remove it and run this again.", r.File)
	case initNoneFound:
		return r.findings() + "\n\nName yours in " + project.File + `, as in {"checks": ["./run-tests"]}.`
	case initPreviewed:
		return r.findings() + "\n\nNothing was run or written. To try these, approve them for good and write " + project.File +
			",\nthe user can run this again at a terminal, or with --yes."
	case initNoneRan:
		return r.findings() + "\n\nNone of them could run, so nothing was written or approved."
	case initWritten:
		return fmt.Sprintf("%s\n\nApproved %s, and wrote %q.\nCommit that file: a review goes by the committed one, so that a change cannot drop its own checks.",
			r.findings(), text.Count(len(r.Written), "check"), r.File)
	}
	return ""
}

func (r *initReport) result() *result.Result {
	outcome := &r.outcome
	r.Checks, r.Warnings = append([]checks.Result{}, outcome.Checks...), append([]string{}, outcome.Warnings...)
	failed := slices.ContainsFunc(r.Checks, func(tried checks.Result) bool { return tried.Status != checks.Pass })
	outcome.Answer, outcome.Negative, outcome.Data = r.text(), r.Outcome != initWritten || failed, r
	return outcome
}
