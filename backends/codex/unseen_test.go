package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"coagent8/backends"
)

// rolloutOf has one request of 100 tokens for each output, all with the same call.
func rolloutOf(t *testing.T, outputs ...string) *unseen {
	t.Helper()
	var lines strings.Builder
	lines.WriteString(`{"payload":{"type":"token_count","info":null}}` + "\n") // A reply with no usage leaves this.
	for i, output := range outputs {
		fmt.Fprintf(&lines, `{"payload":{"type":"custom_tool_call","call_id":"%d","name":"exec","input":"tools.exec_command()"}}
{"payload":{"type":"custom_tool_call_output","call_id":"%[1]d","output":%q}}
{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d}}}}
`, i, output, 100*(i+1))
	}
	var u unseen
	u.follow(filepath.Join(t.TempDir(), "rollout.jsonl"))
	if err := os.WriteFile(u.path, []byte(lines.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return &u
}

func TestEachCallIsToldOnceAndInOneWording(t *testing.T) {
	t.Parallel()
	// The whole rollout is written before the first item arrives.
	u := rolloutOf(t, "denied", "denied", "denied", "changed", "denied")
	var got []string
	for request, slow := range []bool{false, true, false, false, false} {
		if id := "item " + strconv.Itoa(request); slow {
			u.itemized(backends.ToolCall{ID: id})
			u.itemized(backends.ToolCall{ID: id, Result: "as the item has it", Ended: true})
		}
		u.itemized(backends.ToolCall{ID: "left running earlier", Ended: true})
		u.report(tokens{Input: int64(100 * (request + 1))}, func(call backends.ToolCall) {
			got = append(got, call.ID+" "+call.Result)
		})
	}
	if want := []string{`0 "denied"`, "2 as the item has it", `3 "changed"`, "4 as the item has it"}; !slices.Equal(got, want) {
		t.Errorf("told %q, want %q", got, want)
	}
}

func TestACallIsNotTakenForTheOneBesideIt(t *testing.T) {
	t.Parallel()
	u := rolloutOf(t, "listed", "denied", "denied")
	u.itemized(backends.ToolCall{ID: "item"})
	u.itemized(backends.ToolCall{ID: "item", Result: "listed", Ended: true})
	var got []string
	for _, total := range []int64{200, 300} {
		u.report(tokens{Input: total}, func(call backends.ToolCall) { got = append(got, call.Result) })
	}
	if want := []string{`"denied"`}; !slices.Equal(got, want) {
		t.Errorf("told %q, want %q", got, want)
	}
}

func TestCallsAreToldWhereNoTokensAreCounted(t *testing.T) {
	t.Parallel()
	told := 0
	rolloutOf(t, "denied", "denied").report(tokens{}, func(backends.ToolCall) { told++ })
	if told != 1 {
		t.Errorf("told of %d calls, want the first request's one", told)
	}
}

func TestResultsAreComparedWithoutIDsAndTimes(t *testing.T) {
	t.Parallel()
	for _, shape := range []string{
		"Chunk ID: %s\nWall time: %s seconds\nOutput:\n%s",
		"Script completed\nWall time %[2]s seconds\nOutput:\n%[3]s",
		`{"chunk_id":"%s","wall_time_seconds":%s,"exit_code":1,"output":"%s"}`,
		"{\n  \"chunk_id\": \"%s\",\n  \"wall_time_seconds\": %s,\n  \"output\": \"%s\"\n}",
	} {
		u := rolloutOf(t, fmt.Sprintf(shape, "d4c3c7", "3.3e-5", "denied"), fmt.Sprintf(shape, "9fc186", "0", "denied"), fmt.Sprintf(shape, "9fc186", "0", "changed"))
		var got []string
		u.report(tokens{Input: 300}, func(call backends.ToolCall) { got = append(got, call.Result) })
		if len(got) != 3 || got[0] != got[1] || got[1] == got[2] {
			t.Errorf("got %q, want two that are the same and one that differs", got)
		}
	}
}
