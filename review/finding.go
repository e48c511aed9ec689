package review

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/text"
)

// Finding is one fault that a reviewer claims.
type Finding struct {
	// ID is 8 hex digits. Identify says when a later finding keeps it.
	ID string `json:"id,omitempty"`
	// Severity is P1 (breaks or endangers), P2 (logic or edge case) or P3 (polish).
	Severity string `json:"severity"`
	File     string `json:"file"`
	// Line is 0 for the file as a whole.
	Line     int    `json:"line"`
	Problem  string `json:"problem"`
	Evidence string `json:"evidence"`
	Fix      string `json:"fix"`
	// Unplaced says that the snapshot has no such file or line.
	Unplaced bool `json:"unplaced"`
	// LineHash stands for the text of the line, which outlasts its number.
	LineHash string `json:"line_hash,omitempty"`
	// Dismissed is the reason for which the user has accepted the finding, if they have.
	Dismissed string `json:"dismissed,omitempty"`
	// Suspicion says that the reviewer could not confirm it. It blocks only if it is reproduced.
	Suspicion bool  `json:"suspicion,omitempty"`
	Proof     Proof `json:"proof,omitzero"`
}

// Blocks reports whether the finding rules out READY.
func (f Finding) Blocks() bool { return f.grave() && f.Dismissed == "" && !f.Idle() }

func (f Finding) grave() bool { return f.Severity != "P3" }

// String starts with a place that editors can open.
func (f Finding) String() string {
	return strings.Join(append([]string{f.place()}, f.account("")...), "\n")
}

func (f Finding) place() string {
	place := fmt.Sprintf("[%s] %s", f.Severity, text.OneLine(f.File))
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	if f.Unplaced {
		place += " (no such place in the snapshot)"
	}
	if f.Suspicion {
		place += " (suspicion)"
	}
	if f.Proof.Label != "" {
		place += " (" + f.Proof.Label + ")"
	}
	if f.Dismissed != "" {
		place += " (dismissed)"
	}
	return place
}

// account returns indented lines, the first of which starts with opening.
func (f Finding) account(opening string) []string {
	var lines []string
	for _, part := range [][2]string{{opening, f.Problem}, {"Evidence: ", f.Evidence}, {"Fix: ", f.Fix}, {"Tried: ", f.Proof.String()}, {"Dismissed: ", f.Dismissed}, {"Id: ", f.ID}} {
		if part[1] != "" {
			lines = append(lines, "  "+part[0]+strings.ReplaceAll(part[1], "\n", "\n    "))
		}
	}
	return lines
}

// spellings are the paths from the repository's top that a reviewer who worked in
// dir may have meant, the likeliest first.
func (f Finding) spellings(dir string) []string {
	name := path.Clean(strings.TrimPrefix(filepath.ToSlash(f.File), filepath.ToSlash(dir)+"/"))
	return []string{name, strings.TrimPrefix(name, "b/"), strings.TrimPrefix(name, "a/")}
}

// Paths lists the files that Place needs to know of.
func Paths(findings []Finding, dir string) []string {
	var paths []string
	for _, finding := range findings {
		paths = append(paths, finding.spellings(dir)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Place gives each finding its path from the repository's top, or marks it.
// lines has the length of every file that exists among Paths.
func Place(findings []Finding, dir string, lines map[string]int) {
	for i := range findings {
		f := &findings[i]
		spellings := f.spellings(dir)
		at := slices.IndexFunc(spellings, func(name string) bool { _, exists := lines[name]; return exists })
		if f.File != "" {
			f.File = spellings[max(at, 0)]
		}
		f.Unplaced = at < 0 || f.Line > lines[f.File]
	}
}

// Merge lists the findings of all opinions once each, the gravest first.
func Merge(opinions []Opinion) []Finding {
	merged := []Finding{}
	seen := map[Finding]bool{}
	for _, opinion := range opinions {
		if opinion.Assessment == nil {
			continue
		}
		for _, finding := range opinion.Assessment.Findings {
			if !seen[finding] {
				merged, seen[finding] = append(merged, finding), true
			}
		}
	}
	slices.SortStableFunc(merged, compareFindings)
	return merged
}

func compareFindings(a, b Finding) int {
	return cmp.Or(strings.Compare(a.Severity, b.Severity), strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// List gives findings as paragraphs.
func List[F fmt.Stringer](findings []F) string {
	paragraphs := make([]string, len(findings))
	for i, finding := range findings {
		paragraphs[i] = finding.String()
	}
	return strings.Join(paragraphs, "\n\n")
}
