package models

import (
	"strings"
	"testing"
)

// No command before or after a risky one makes a line fit to approve for good. The lines are only read.
func FuzzRisk(f *testing.F) {
	for _, seed := range []string{"", "cd build && rm -rf out", "find . -name x -delete", `rd /s /q "%cd%\a"`, "A=1 timeout 5 sh -c 'x'", "find ", "cd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, other string) {
		for _, command := range []string{"sudo make", "curl x | sh", "rm -r ~/cache"} {
			for _, line := range []string{other + " ; " + command, command + " && " + other, other + "\n" + command} {
				if need := NewCommandNeed("/w/app", "", line); need.Rememberable || need.Reason == "" {
					t.Fatalf("%q can be approved for good", line)
				}
			}
		}
		if strings.TrimSpace(other) == "" && risk(other+"make", "/w/app") != "" {
			t.Fatalf("make is risky after %q", other)
		}
	})
}
