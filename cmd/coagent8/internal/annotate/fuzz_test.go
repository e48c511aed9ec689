package annotate

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coagent8/execution/result"
	"coagent8/review"
)

// outsideCode gives the lines that Markdown would render.
func outsideCode(comment string) (rendered []string) {
	fence := ""
	for _, line := range strings.FieldsFunc(comment, func(r rune) bool { return r == '\n' || r == '\r' }) {
		switch {
		case fence != "":
			if strings.HasPrefix(strings.TrimSpace(line), fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "text")
		default:
			rendered = append(rendered, line)
		}
	}
	return rendered
}

// Whatever a model says or a file is called, each format keeps the structure that plain words get.
func FuzzTextStaysText(f *testing.F) {
	f.Add("a.go", "```\n@all [x](y) {0}")
	f.Add("c:a,line=9::b#?%0A", "x\r::error::y\n\n``````")
	f.Add("a b/\n", strings.Repeat("`", 9000))
	saying := func(file, words string) *result.Result {
		outcome := &result.Result{}
		outcome.Answer, outcome.Warnings = "a"+words, []string{"a" + words}
		outcome.Findings = []review.Group{{Finding: review.Finding{Severity: "P1", File: file, Line: 3, Problem: words, Fix: words}}}
		return outcome
	}
	plain := outsideCode(markdown(saying("a", "b"), ""))
	commands := regexp.MustCompile(`^::notice title=coagent8 Summary::[^\r\n]*\n::error file=[^:,\r\n]+,line=3,title=coagent8 P1 finding::[^\r\n]*\n::warning title=coagent8 Warnings::[^\r\n]*\n$`)
	f.Fuzz(func(t *testing.T, file, words string) {
		if file = "f" + file; len(words) > maxBody/4 {
			words = words[:maxBody/4] // Longer items may not fit, which a comment says.
		}
		outcome := saying(file, words)
		if got := outsideCode(markdown(outcome, "")); !slices.Equal(got, plain) {
			t.Fatalf("Markdown renders %q", got)
		}
		if got := github(outcome, ""); !commands.MatchString(got) {
			t.Fatalf("the commands are %q", got)
		}
		var log sarifLog
		if err := json.Unmarshal([]byte(sarif(outcome, "")), &log); err != nil || len(log.Runs[0].Results) != 1 {
			t.Fatalf("SARIF is %+v, %v", log, err)
		}
		if place, err := url.Parse(log.Runs[0].Results[0].Locations[0].Physical.Artifact.URI); err != nil || place.Path != file {
			t.Fatalf("%q is at %v, %v", file, place, err)
		}
	})
}
