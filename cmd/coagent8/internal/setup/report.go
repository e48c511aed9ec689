package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
)

// The states of a host's entry. Added, updated, working and plugin ones have been started.
const (
	added        = "added"
	updated      = "updated"
	working      = "working"
	byPlugin     = "plugin"
	outdated     = "outdated"
	broken       = "does not start"
	missing      = "missing"
	notSetUp     = "not set up"
	editedEntry  = "edited"
	foreignEntry = "foreign"
	unusable     = "file left alone"
	unchanged    = "unchanged"
	toChange     = "to change"
	toRemove     = "to remove"
	removed      = "removed"
)

// Report is what a command found and did.
type Report struct {
	// OK is false if something was left alone, or is left to do.
	OK bool `json:"ok"`
	// Applied says that Changes were made, and are not only proposed.
	Applied  bool     `json:"applied"`
	Hosts    []Host   `json:"hosts"`
	Changes  []Change `json:"changes"`
	Problems []string `json:"problems"`
	// Notes are worth knowing, and are no fault.
	Notes []string `json:"notes,omitempty"`
	// Digest is set in the preview of a cleanup.
	Digest string `json:"digest,omitempty"`
	Next   string `json:"next"`
}

// Host is one line of a Report's table.
type Host struct {
	Client string `json:"client"`
	State  string `json:"state"`
	Skills string `json:"skills"`
	File   string `json:"file"`
}

// Change is one file written or deleted.
type Change struct {
	Client string `json:"client,omitempty"`
	Action string `json:"action"`
	Skill  string `json:"skill,omitempty"`
	Path   string `json:"path"`
	Backup string `json:"backup,omitempty"`
	// before is the digest of what the file held.
	before string
}

func newReport() *Report {
	return &Report{OK: true, Hosts: []Host{}, Changes: []Change{}, Problems: []string{}}
}

func (r *Report) problem(format string, args ...any) {
	r.Problems = append(r.Problems, security.Clean(fmt.Sprintf(format, args...)))
}

func (r *Report) conclude(next string) *Report {
	r.Next, r.OK = next, r.OK && len(r.Problems) == 0
	return r
}

// sentence makes an error fit inside one.
func sentence(err error) string {
	message := err.Error()
	if contract.IsCoded(err) {
		message = contract.AsError(err).Message
	}
	return strings.TrimSuffix(text.OneLine(message), ".")
}

func (r *run) nothingToDo() string {
	r.report.OK = false
	if len(r.report.Problems) > 0 {
		return "Nothing was changed."
	}
	if r.mending {
		return "Nothing is set up. Run `coagent8 setup`."
	}
	return "No agent was found. Install one, or name it with --clients: " + strings.Join(Clients(), ", ") + "."
}

func (r *run) afterInstall() string {
	changed := len(r.report.Changes) > 0
	r.report.Applied = changed && !r.request.DryRun
	switch {
	case !changed:
		return "Nothing was changed."
	case r.request.DryRun:
		return "Nothing was changed. Run the command without --dry-run to make these changes."
	}
	return "Restart your agents, and ask one for a second opinion. `coagent8 doctor` shows who can answer."
}

func (r *run) afterStatus(served int) string {
	var waiting []string
	for _, row := range r.report.Hosts {
		if row.State == notSetUp {
			waiting = append(waiting, row.Client)
		}
	}
	switch {
	case len(r.report.Changes) > 0:
		r.report.OK = false
		return "Run `coagent8 repair` to make these changes."
	case len(r.report.Problems) > 0:
		return ""
	case served == 0:
		return r.nothingToDo()
	case len(waiting) > 0:
		r.report.OK = len(r.request.Clients) == 0
		return "To add the rest, run `coagent8 setup --clients=" + strings.Join(waiting, ",") + "`."
	}
	return "All is in order. `coagent8 doctor` shows who can answer."
}

// Text gives the report for people, with ~ for home in its tables.
func (r *Report) Text(home string) string {
	short := func(path string) string {
		if rest, ok := strings.CutPrefix(path, filepath.Clean(home)+string(filepath.Separator)); ok {
			return filepath.Join("~", rest)
		}
		return path
	}
	hosts := [][]string{{"CLIENT", "SERVER", "SKILLS", "FILE"}}
	for _, row := range r.Hosts {
		hosts = append(hosts, []string{row.Client, row.State, cmp.Or(row.Skills, "-"), short(row.File)})
	}
	if !slices.ContainsFunc(r.Hosts, func(row Host) bool { return row.Skills != "" }) {
		for n := range hosts {
			hosts[n] = slices.Delete(hosts[n], 2, 3)
		}
	}
	changes := [][]string{{"CLIENT", "TO DO", "PATH"}}
	if r.Applied {
		changes[0][1] = "DONE"
	}
	var backups string
	for _, change := range r.grouped() {
		changes = append(changes, []string{cmp.Or(change.Client, "-"), change.Action, short(change.Path)})
		if change.Backup != "" {
			backups = "The files as they were are in " + short(filepath.Dir(filepath.Dir(change.Backup))) + "."
		}
	}
	var parts []string
	for _, table := range [][][]string{hosts, changes} {
		if len(table) > 1 {
			parts = append(parts, strings.TrimRight(text.Table(table), "\n"))
		}
	}
	parts = append(parts, strings.Join(r.Problems, "\n"), strings.Join(r.Notes, "\n"), strings.TrimSpace(backups+"\n"+r.Next))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// grouped folds the changes to one folder's skills into a line.
func (r *Report) grouped() []Change {
	var lines []Change
	counts := map[Change]int{}
	for _, change := range r.Changes {
		if change.Skill != "" {
			change.Skill, change.Path = "skill", skillsFolder(change.Path)
		}
		if counts[change]++; counts[change] == 1 {
			lines = append(lines, change)
		}
	}
	for n, line := range lines {
		if line.Skill != "" {
			lines[n].Action += " " + text.Count(counts[line], line.Skill)
		}
	}
	return lines
}
