package text

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

// Table aligns rows of cells, each of which it keeps to one line.
func Table(rows [][]string) string {
	var aligned strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(writer, OneLine(cell), "\t")
		}
		fmt.Fprintln(writer)
	}
	writer.Flush()
	var lines []string
	for line := range strings.Lines(aligned.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}

// Age gives a duration in its largest whole unit, as "45s", "3h" or "2d".
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}
