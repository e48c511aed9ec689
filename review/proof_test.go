package review

import (
	"testing"

	"coagent8/workspace"
)

func TestProofsDecideWhatBlocks(t *testing.T) {
	found := func(label string, suspicion bool, line int) Finding {
		return Finding{Severity: "P2", File: "a", Line: line, Suspicion: suspicion, Proof: Proof{Label: label}}
	}
	for name, c := range map[string]struct {
		said    string
		members [][]Finding
		want    string
	}{
		"unproved":                 {Ready, [][]Finding{{found(Unproved, false, 1)}}, Blocked},
		"withdrawn":                {Blocked, [][]Finding{{found(Withdrawn, false, 1)}}, Ready},
		"one of two withdrawn":     {Blocked, [][]Finding{{found(Withdrawn, false, 1), found(Unproved, false, 2)}}, Blocked},
		"beside another's":         {Ready, [][]Finding{{found(Withdrawn, false, 1)}, {found(Unproved, false, 1)}}, Blocked},
		"a suspicion":              {Ready, [][]Finding{{found(Unproved, true, 1)}}, Ready},
		"a reproduced suspicion":   {Ready, [][]Finding{{found(Reproduced, true, 1)}}, Blocked},
		"BLOCKED with a suspicion": {Blocked, [][]Finding{{found(Unproved, true, 1)}}, Blocked},
	} {
		evidence := Evidence{Change: workspace.Change{Files: []workspace.File{{Path: "a"}}}}
		for i, findings := range c.members {
			evidence.Opinions = append(evidence.Opinions, Opinion{Member: string(rune('a' + i)), Assessment: &Assessment{Coverage: "COMPLETE", Verdict: c.said, Findings: findings}})
		}
		if got := Decide(evidence); got.Verdict != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}
