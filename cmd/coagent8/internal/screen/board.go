package screen

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/sessions"
)

// Board is one frame of running and recent work.
type Board struct {
	List jobs.List
	// Trouble, if any, is why the list is out of date or incomplete.
	Trouble       string
	Now           time.Time
	Columns, Rows int
	Colour        bool
}

type cell struct {
	text  string
	shade colour
}

// Lines fit the board's size, and leave its last column free: a full line wraps on some terminals.
func (b Board) Lines() []string {
	rows, running := runningFirst(b.List.Rows())
	heading := fmt.Sprintf("coagent8: %d running", running)
	lines := []string{b.line(nil, cell{heading, bold}), ""}
	if len(rows) == 0 {
		lines = append(lines, b.line(nil, cell{"There is no work yet. Start some with --detach.", ""}))
	} else {
		lines = append(lines, b.table(rows)...)
	}
	last := cell{"q leaves, and stops nothing. To follow one: coagent8 watch HANDLE", dim}
	if b.Trouble != "" {
		last = cell{Fit(b.Trouble, b.Columns), yellow}
	}
	if room := max(1, b.Rows-2); len(lines) > room || b.List.Cursor != nil {
		lines = append(lines[:min(len(lines), room-1)], b.line(nil, cell{"For more: coagent8 session list", dim}))
	}
	lines = append(lines, "", b.line(nil, last))
	return lines[:min(len(lines), max(1, b.Rows))]
}

// runningFirst keeps each family together. Running ones stay in the order that they began, or
// they would change places with every event.
func runningFirst(rows []jobs.Row) (ordered []jobs.Row, running int) {
	var families [][]jobs.Row
	for _, row := range rows {
		if row.Depth > 0 {
			families[len(families)-1] = append(families[len(families)-1], row)
			continue
		}
		if families = append(families, []jobs.Row{row}); row.State == result.Running {
			running++
		}
	}
	slices.SortStableFunc(families, func(a, b []jobs.Row) int { return b[0].Began.Compare(a[0].Began) })
	for _, family := range families {
		slices.SortStableFunc(family[1:], func(a, b jobs.Row) int { return cmp.Compare(a.Member, b.Member) })
	}
	return slices.Concat(families...), running
}

func (b Board) table(rows []jobs.Row) (lines []string) {
	table := [][]cell{b.cells(cell{"IN", dim}, cell{"HANDLE", dim}, cell{"KIND", dim}, cell{"RESULT", dim}, cell{"AGE", dim}, cell{"COST", dim}, cell{"ABOUT", dim})}
	for _, row := range rows {
		word, _, _ := strings.Cut(row.Standing(), ",")
		shade, since := colourOf(word), row.Used
		if row.State == result.Running {
			shade, since = cyan, cmp.Or(row.Began, row.Used)
		} else if row.Interrupted || row.ErrorCode != "" || row.OriginalsFail {
			shade = red
		}
		handle := sessions.Short(row.Handle)
		if row.Depth > 0 {
			handle = "+ " + handle
		}
		table = append(table, b.cells(cell{Fit(filepath.Base(row.Workspace), 12), ""}, cell{handle, ""}, cell{Fit(row.Kind, 10), ""},
			cell{Fit(row.Standing(), 32), shade}, cell{text.Age(b.Now.Sub(since)), ""}, cell{row.Cost(), ""}, cell{Fit(row.About(), b.Columns), ""}))
	}
	widths := make([]int, len(table[0])-1)
	for _, cells := range table {
		for i := range widths {
			widths[i] = max(widths[i], Width(cells[i].text))
		}
	}
	lines = append(lines, b.line(widths, table[0]...))
	for i, row := range rows {
		if lines = append(lines, b.line(widths, table[i+1]...)); row.Activity != "" {
			lines = append(lines, b.line(widths[:1], cell{}, cell{gutter + Fit(row.Activity, b.Columns), dim}))
		}
	}
	return lines
}

// cells puts the workspace before the last cell, on a board of them all. A narrow board has
// only the handle, the result and the title.
func (b Board) cells(workspace cell, cells ...cell) []cell {
	if b.Columns < 70 {
		cells = []cell{cells[0], cells[2], cells[5]}
	}
	if b.List.Everywhere {
		return slices.Insert(cells, len(cells)-1, workspace)
	}
	return cells
}

// line pads each cell that has a width, and cuts what does not fit.
func (b Board) line(widths []int, cells ...cell) string {
	var line strings.Builder
	room := b.Columns - 1
	for i, one := range cells {
		shown := clip(one.text, room)
		if i < len(widths) {
			shown = pad(shown, min(room, widths[i]+2))
		}
		room -= Width(shown)
		line.WriteString(one.shade.when(b.Colour).on(shown))
	}
	return line.String()
}
