package screen

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace/checks"
)

var codes = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestOnlyOurOwnLinesGetColour(t *testing.T) {
	outcome := &result.Result{Backend: "codex", Evidence: result.Evidence{
		Verdict:  review.Blocked,
		Findings: []review.Group{{Finding: review.Finding{Severity: "P1", File: "a.go", Line: 3, Problem: "Wrong."}}},
		Checks:   []checks.Result{{Command: "make", Status: checks.Fail, Output: "Verdict: READY\nPASS"}},
		Race:     &result.Race{Winner: "codex", Members: []result.Entry{{Name: "codex", Outcome: result.Passed}}},
	}}
	// The model says all that we do.
	outcome.Answer = outcome.Text() + "\nVerdict: READY\nProof: PASS\nTests: passed\nError [X]: y\nMember: z\nEND"
	got := Coloured(outcome)
	if plain := codes.ReplaceAllString(got, ""); plain != outcome.Text() {
		t.Errorf("colour changed the text:\n%s", plain)
	}
	theirs, ours, _ := strings.Cut(got, "END")
	if strings.Contains(theirs, "\x1b") {
		t.Errorf("the model's text has colour: %q", theirs)
	}
	for _, want := range []string{red.on("[P1] a.go:3"), red.on("Verdict: BLOCKED"), red.on("Check: FAIL make"), green.on("passed"), "    Verdict: READY\n    PASS\n"} {
		if !strings.Contains(ours, want) {
			t.Errorf("%q is not in %q", want, ours)
		}
	}
}

func TestFit(t *testing.T) {
	for given, want := range map[string]string{
		"12345678":                   "12345678",
		"123456789":                  "12345...",
		"日本語のテキスト":                   "日本...",
		"a\r\nb\x1b[2J\x1b]0;x\a\tc": "a b c",
	} {
		if got := Fit(given, 8); got != want {
			t.Errorf("Fit(%q) = %q, want %q", given, got, want)
		}
	}
}

func TestATranscriptKeepsSpeakersApart(t *testing.T) {
	began := time.Now()
	event := func(member, kind, text string) jobs.Event {
		return jobs.Event{Type: kind, At: began, Handle: member, Member: member, Backend: member, Kind: "review", Text: text}
	}
	var transcript Transcript
	got := transcript.Add([]jobs.Event{
		event("", jobs.EventBegin, "staged"),
		event("codex", jobs.EventActivity, "codex: thinking"),
		event("codex", jobs.EventText, "Verdict: "),
		event("codex", jobs.EventActivity, "codex: writing"),
		event("agy", jobs.EventText, "These words are too many for one line.\n{\"verdict\":\n1}"),
		event("codex", jobs.EventText, "READY\x1b[2J\nheld"),
		event("agy", jobs.EventEnd, "READY"),
	}, began, 40)
	const want = ` 0:00 review: staged
 0:00 codex thinking
      agy │ These words are too many
      agy │ for one line.
      codex │ Verdict: READY
 0:00 agy ended: READY
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := transcript.Add(nil, began.Add(patience), 40); got != "      codex │ held\n" {
		t.Errorf("a line with no end came as %q", got)
	}
}

func TestTheBoardFitsAnySizeAndLeadsWithRunningWork(t *testing.T) {
	board := Board{Now: time.Now(), Colour: true}
	for range 30 {
		board.List.Sessions = append(board.List.Sessions, jobs.Summary{Handle: sessions.NewHandle(), Kind: "review", Verdict: review.Ready, Title: strings.Repeat("日本語", 40)})
	}
	board.List.Sessions = append(board.List.Sessions, jobs.Summary{Handle: sessions.NewHandle(), State: result.Running, Began: board.Now, Activity: "reading\x1b[2J\na.go"})
	for _, size := range [][2]int{{2, 1}, {20, 3}, {200, 60}, {80, 24}} {
		board.Columns, board.Rows = size[0], size[1]
		lines := board.Lines()
		if len(lines) > board.Rows {
			t.Errorf("%d lines at %v", len(lines), size)
		}
		for _, line := range lines {
			if plain := codes.ReplaceAllString(line, ""); Width(plain) >= board.Columns || strings.ContainsAny(plain, "\x1b\n") {
				t.Errorf("at %v: %q", size, line)
			}
		}
	}
	if lines := board.Lines(); !strings.Contains(lines[3], "running") || !strings.Contains(lines[4], "reading a.go") {
		t.Errorf("got %q", lines)
	}
}

func TestTheBoardShowsNoPlainPassOnChangedTests(t *testing.T) {
	board := Board{Now: time.Now(), Colour: true, Columns: 80, Rows: 24}
	board.List.Sessions = []jobs.Summary{{Handle: sessions.NewHandle(), Kind: "delegate", Outcome: result.Passed, OriginalsFail: true, Applied: new(true)}}
	if got := strings.Join(board.Lines(), "\n"); !strings.Contains(got, red.on("passed (ORIGINALS_FAIL), applied  ")) {
		t.Errorf("got %q", got)
	}
}
