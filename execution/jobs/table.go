package jobs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/security"
	"coagent8/sessions"
)

// Row is a session in its place under its parent.
type Row struct {
	Summary
	// Depth is 0 if it has no parent in the list.
	Depth int
}

// Rows has each session's members follow it.
func (l List) Rows() (rows []Row) {
	placed := map[string]bool{}
	var place func(s Summary, depth int)
	place = func(s Summary, depth int) {
		if placed[s.Handle] {
			return
		}
		placed[s.Handle], rows = true, append(rows, Row{s, depth})
		for _, member := range l.Sessions {
			if member.Parent == s.Handle {
				place(member, depth+1)
			}
		}
	}
	for _, s := range l.Sessions {
		// A family stands where its latest session would. The bound is for records that name each other.
		for range l.Sessions {
			at := slices.IndexFunc(l.Sessions, func(parent Summary) bool { return parent.Handle == s.Parent })
			if at < 0 {
				break
			}
			s = l.Sessions[at]
		}
		place(s, 0)
	}
	return rows
}

// About is the session's name and title. A member's title would repeat its parent's.
func (r Row) About() string {
	about := r.Title
	switch {
	case r.Depth > 0:
		about = cmp.Or(r.Member, about)
	case r.Parent != "":
		about = cmp.Or(r.Member, "member") + " of " + sessions.Short(r.Parent) + ": " + about
	}
	if r.Name != "" {
		about = "[" + r.Name + "] " + about
	}
	return security.Clean(about)
}

// Cost is the list price, or "-" if that is unknown.
func (s Summary) Cost() string {
	if s.CostUSD == nil {
		return "-"
	}
	return "~" + models.Dollars(*s.CostUSD)
}

func (r Row) branch() string {
	if r.Depth == 0 {
		return ""
	}
	return "+" + strings.Repeat("-", r.Depth-1) + " "
}

// Result gives the list as a table.
func (l List) Result() *result.Result {
	rows := [][]string{l.columns("WORKSPACE", "HANDLE", "STATE", "AGE", "KIND", "BACKEND", "RESULT", "COST", "ABOUT")}
	for _, r := range l.Rows() {
		state := string(r.State)
		if r.Interrupted {
			state += " (interrupted)"
		}
		rows = append(rows, l.columns(security.Clean(r.Workspace),
			r.Handle, state, text.Age(time.Since(r.Used)), r.Kind, r.Backend, r.Standing(), r.Cost(), r.branch()+r.About()))
	}
	return paged(&result.Result{Answer: l.table(rows), Data: l}, l.Cursor, l.Warnings)
}

// Narrow is the table for a terminal of that many columns, with short handles.
func (l List) Narrow(width int) string {
	const mostOfFolder = 12
	rows := [][]string{l.columns("IN", "HANDLE", "KIND", "RESULT", "AGE", "COST", "ABOUT")}
	for _, r := range l.Rows() {
		rows = append(rows, l.columns(within(security.Clean(filepath.Base(r.Workspace)), mostOfFolder),
			r.branch()+sessions.Short(r.Handle), r.Kind, r.Standing(), text.Age(time.Since(r.Used)), r.Cost(), r.About()))
	}
	lines := strings.Split(l.table(rows), "\n")
	for i, line := range lines {
		lines[i] = within(line, width)
	}
	return strings.Join(lines, "\n")
}

// columns puts the workspace before the last cell, in a list of them all.
func (l List) columns(workspace string, cells ...string) []string {
	if l.Everywhere {
		return slices.Insert(cells, len(cells)-1, workspace)
	}
	return cells
}

func (l List) table(rows [][]string) string {
	switch {
	case len(l.Sessions) > 0:
		return text.Table(rows)
	case l.Everywhere:
		return "There are no sessions."
	}
	return "This workspace has no sessions."
}

// within cuts a line to that many columns. It takes all from Hangul on for wide, but for punctuation, and so errs to the short side.
func within(line string, width int) string {
	used, fits := 0, 0
	for i, r := range line {
		if used < width {
			fits = i
		}
		if used++; r >= 0x1100 && !unicode.In(r, unicode.Pd, unicode.Pi, unicode.Pf) && r != '…' {
			used++
		}
		if used > width {
			return line[:fits] + "…"
		}
	}
	return line
}
