package result

import (
	"encoding/json"
	"strings"
	"testing"

	"coagent8/internal/contract"
)

func TestAdviceSurvivesStorageAndLeavesTheAnswerAlone(t *testing.T) {
	member := Failure(contract.Errorf(contract.Timeout, "Raise %s.", contract.TimeoutArgument))
	made := &Result{Answer: "Raise timeout_ms.", Members: []Member{member.AsMember("codex")}}
	made.Absorb(member)
	made.Notice("Now %s.", contract.Either("call it", "type %s", "this"))
	encoded, err := json.Marshal(made)
	stored := new(Result)
	if err != nil || json.Unmarshal(encoded, stored) != nil {
		t.Fatalf("%v: %s", err, encoded)
	}
	typed := stored.ForCommandLine(strings.ToUpper)
	if typed.Answer != made.Answer || typed.Notices[0] != "NOW TYPE THIS." || typed.Members[0].Error.Message != "RAISE --TIMEOUT." {
		t.Errorf("the command line got %s", typed.Text())
	}
	if shown := stored.Text() + stored.JSON(); !strings.Contains(shown, "Now call it.") || strings.Contains(shown, "type this") || strings.Contains(shown, "--timeout") {
		t.Errorf("an agent got %s", shown)
	}
}
