package review

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const (
	race        = `{"severity":"P1","file":"a.go","line":3,"problem":"A race.","evidence":"func() { m[k]++ }","fix":"Lock it."}`
	validAnswer = `{"coverage":"COMPLETE","verdict":"BLOCKED","summary":"One fault.","findings":[` + race + `]}`
)

func answerWith(old, replacement string) string {
	return strings.Replace(validAnswer, old, replacement, 1)
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("missing %q in:\n%.4000s", want, got)
		}
	}
}

func TestParseFindsTheOneObject(t *testing.T) {
	want := Assessment{Coverage: "COMPLETE", Verdict: Blocked, Summary: "One fault.", Findings: []Finding{
		{Severity: "P1", File: "a.go", Line: 3, Problem: "A race.", Evidence: "func() { m[k]++ }", Fix: "Lock it."},
	}}
	for _, answer := range []string{validAnswer, "```json\n" + validAnswer + "\n```", "Here it is: " + validAnswer + "\nThanks.",
		"It returns {} now.\n```json\n" + validAnswer + "\n```\nSee `if a {`.", answerFormat + "\n" + validAnswer, validAnswer + validAnswer} {
		got, err := Parse(answer)
		if err != nil {
			t.Fatalf("%s: %v", answer, err)
		}
		equal(t, answer, got, want)
	}
}

// faultyAnswers maps each to a word that the fault must have, for the repair.
func faultyAnswers() map[string]string {
	return map[string]string{
		"":                               "no JSON object",
		"Verdict: READY":                 "no JSON object",
		"} {":                            "no JSON object",
		validAnswer[:len(validAnswer)-2]: "JSON",
		answerWith("BLOCKED", "READY") + validAnswer:           "JSON",
		`{"verdict":"READY"}`:                                  "coverage",
		answerWith("BLOCKED", "ready"):                         "verdict",
		answerWith("COMPLETE", "MOST"):                         "coverage",
		answerWith("P1", "P0"):                                 "severity",
		answerWith("["+race+"]", "null"):                       "findings",
		answerWith(`:3`, `:"3"`):                               "line",
		answerWith(`:3`, `:1e30`):                              "line",
		answerWith(`:3`, `:3,"unplaced":false`):                "unplaced",
		answerWith(`"summary"`, `"Verdict":"READY","summary"`): "Verdict",
		answerWith("One fault.", " "):                          "summary",
		answerWith("A race.", `\u001b[2J`):                     "findings[0].problem",
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for answer, fault := range faultyAnswers() {
		if _, err := Parse(answer); err == nil || !strings.Contains(RepairPrompt(err), "used: "+err.Error()) || !strings.Contains(err.Error(), fault) {
			t.Errorf("Parse(%s) = %v, want a fault about %q", answer, err, fault)
		}
	}
}

func TestParseCleansWhatItKeeps(t *testing.T) {
	key := "sk-ant-api03-" + strings.Repeat("Zq7x", 20)
	got, err := Parse(strings.NewReplacer("Lock it.", ` \u001b[31mDrop `+key, ":3", ":-4").Replace(validAnswer))
	if err != nil {
		t.Fatal(err)
	}
	if f := got.Findings[0]; !strings.HasPrefix(f.Fix, "Drop ") || strings.Contains(f.Fix, key) || f.Line != 0 {
		t.Errorf("finding = %+v", f)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(validAnswer)
	f.Add(`{"coverage":"COMPLETE","verdict":"READY","summary":"Sound.","findings":[]}`)
	f.Add(answerWith("BLOCKED", "READY"))
	for answer := range faultyAnswers() {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		got, err := Parse(answer)
		if err != nil {
			if len(err.Error()) > 1100 || strings.Contains(err.Error(), "\x1b") {
				t.Fatalf("the fault is not fit to show: %q", err)
			}
			return
		}
		sound := got.Coverage == "COMPLETE" && got.Verdict == Ready
		for _, finding := range got.Findings {
			if !slices.Contains([]string{"P1", "P2", "P3"}, finding.Severity) || finding.Line < 0 || finding.Problem == "" || finding.Unplaced {
				t.Fatalf("accepted %+v", finding)
			}
			sound = sound && finding.Severity == "P3"
		}
		if shown := got.Summary + List(got.Findings); got.Summary == "" || !utf8.ValidString(shown) || strings.ContainsAny(shown, "\x1b\x00\r") {
			t.Fatalf("accepted %q", shown)
		}
		decision := Decide(Evidence{Change: changeOf(edited("a.go", "+a\n")), Opinions: []Opinion{{Assessment: &got}}})
		equal(t, "READY", decision.Verdict == Ready, sound)
	})
}
