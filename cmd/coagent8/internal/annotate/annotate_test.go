package annotate

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/workspace/checks"
)

const awkward = "odd\n::error::odd\r100%0A, a|b <img src=odd> @odd\n````\n# odd"

func blocked(findings ...review.Finding) *result.Result {
	r := &result.Result{Handle: "syn_sess_1", Evidence: result.Evidence{Verdict: review.Blocked, Reasons: []string{"a cause"}}}
	for _, finding := range findings {
		r.Findings = append(r.Findings, review.Group{Finding: finding})
	}
	return r
}

func awkwardResult() *result.Result {
	r := blocked(review.Finding{ID: "0123abcd", Severity: "P1", File: awkward, Line: 3, Problem: awkward, Evidence: awkward, Fix: awkward},
		review.Finding{ID: "4567abcd", Severity: "P2", File: "../odd", Unplaced: true, Problem: "[odd](odd) {0}", Dismissed: awkward})
	r.Answer, r.Model, r.Reasons, r.Warnings, r.Notices = awkward, awkward, []string{awkward}, []string{awkward}, []string{awkward}
	r.Checks = []checks.Result{{Command: awkward, Status: checks.Fail, Output: awkward}}
	return r
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func runOf(t *testing.T, r *result.Result) sarifRun {
	t.Helper()
	var log sarifLog
	if err := json.Unmarshal([]byte(sarif(r, "1")), &log); err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestEveryFormatShowsWhatDecides(t *testing.T) {
	failed, panel := blocked(), blocked(review.Finding{ID: "0123abcd", Severity: "P1", File: "a.go", Problem: "A race."})
	failed.Checks = []checks.Result{{Command: "make", Status: checks.NotRun, Note: "timed out"}}
	panel.Findings[0].Also = []review.Finding{{ID: "4567abcd", Severity: "P2", File: "a.go", Problem: "A leak."}}
	dismissed := blocked(review.Finding{Severity: "P1", File: "a.go", Problem: "A race.", Dismissed: "It is locked."})
	dismissed.Verdict = review.Ready
	for shown, c := range map[string]struct {
		outcome *result.Result
		isError bool
	}{
		"a cause": {blocked(), true}, "timed out": {failed, true}, "4567abcd": {panel, true}, "It is locked.": {dismissed, false},
		"No CLI.": {result.Failure(contract.BadArgument("No CLI.")), true},
	} {
		for _, name := range Names() {
			if got := Named(name)(c.outcome, "1"); !strings.Contains(got, shown) {
				t.Errorf("%s lacks %q:\n%s", name, shown, got)
			}
		}
		run := runOf(t, c.outcome)
		same(t, shown+", an error in SARIF", slices.ContainsFunc(run.Results, func(r sarifResult) bool { return r.Level == levelError }), c.isError)
		same(t, shown+", success in SARIF", run.Invocations[0].Successful, c.outcome.Error == nil)
		same(t, shown+", an error for GitHub", strings.Contains(github(c.outcome, ""), "::error "), c.isError)
	}
}

func TestTextStaysTextInSARIF(t *testing.T) {
	results := runOf(t, awkwardResult()).Results
	open, dismissed := results[1], results[2]
	uri, err := url.Parse(open.Locations[0].Physical.Artifact.URI)
	if err != nil || uri.Path != awkward || strings.Count(open.Message.Text, awkward) != 3 {
		t.Errorf("%+v: %v", open, err)
	}
	same(t, "fingerprints", open.Fingerprints, map[string]string{"coagent8/v1": "0123abcd"})
	same(t, "suppressions", dismissed.Suppressions, []sarifSuppression{{"external", "accepted", awkward}})
	same(t, "no such place", dismissed.Locations[0].Physical.Artifact.URI, ".")
	same(t, "a link", strings.Split(dismissed.Message.Text, "\n")[0], `P2 finding 4567abcd (dismissed): \[odd\](odd) {{0}}`)
}

func TestTextStaysTextInAnnotations(t *testing.T) {
	r := awkwardResult()
	commands := strings.Split(strings.TrimSuffix(github(r, ""), "\n"), "\n")
	same(t, "commands", len(commands), len(items(r)))
	form := regexp.MustCompile(`^::(?:error|warning|notice) (?:file=([^,:\r]+),line=3,)?title=[^,:\r]+::([^\r]+)$`)
	unescape := strings.NewReplacer("%0A", "\n", "%0D", "\r", "%3A", ":", "%2C", ",", "%25", "%")
	for n, item := range items(r) {
		parts := form.FindStringSubmatch(commands[n])
		if parts == nil || item.placed() != (unescape.Replace(parts[1]) == awkward) || unescape.Replace(parts[2]) != item.message() {
			t.Errorf("%q does not say %q", commands[n], item.message())
		}
	}
}

func TestTextStaysTextInAComment(t *testing.T) {
	fence := ""
	for line := range strings.Lines(markdown(awkwardResult(), "")) {
		switch line = strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "text")
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		case fence == "" && strings.Contains(line, "odd"):
			t.Errorf("outside a code block: %q", line)
		}
	}
	same(t, "the open fence", fence, "")
}

func TestALongCommentIsWrappedAndSaysWhatItCuts(t *testing.T) {
	long := review.Finding{Severity: "P2", File: "a.go", Problem: strings.Repeat("many words ", 500)}
	comment := markdown(blocked(slices.Repeat([]review.Finding{long}, 30)...), "")
	if len(comment) > 65_536 || !strings.Contains(comment, "Verdict BLOCKED") || !strings.HasSuffix(comment, "session result syn_sess_1`.\n") ||
		regexp.MustCompile(`.{102}`).MatchString(comment) {
		t.Errorf("%d bytes: %.300s", len(comment), comment)
	}
}
