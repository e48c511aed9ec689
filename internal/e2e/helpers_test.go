package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/schema"
	"coagent8/internal/text"
)

type (
	reply   = modelserver.Reply
	request = modelserver.Request
	// args are a tool's arguments, which tests must be free to get wrong.
	args map[string]any
)

func (a args) String() string { return world.JSON(map[string]any(a)) }

// forEach runs one parallel subtest for each name.
func forEach(t *testing.T, names []string, test func(t *testing.T, name string)) {
	t.Helper()
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// forCases runs one parallel subtest for each case.
func forCases[C any](t *testing.T, cases map[string]C, test func(t *testing.T, c C)) {
	t.Helper()
	var names []string
	for name := range cases {
		names = append(names, name)
	}
	forEach(t, names, func(t *testing.T, name string) { test(t, cases[name]) })
}

var (
	everyCLI = []string{"codex", "claude", "agy"}
	eras     = map[string]world.MCPOptions{"classic": {}, "modern": {Modern: true}}
)

func say(w *world.World, replies ...reply) { w.Model.Script(modelserver.Sequence(replies...)) }

// never is a stall that does not end.
func never() <-chan struct{} { return make(chan struct{}) }

func configure(w *world.World, content string) { w.Write(w.Data+"/config.json", content) }

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("missing %q in:\n%s", want, text.Clip(got, 4000))
		}
	}
}

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(got, part) {
			t.Fatalf("unexpected %q in:\n%s", part, text.Clip(got, 4000))
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, text.Clip(diff, 4000))
	}
}

func succeeds(t *testing.T, got world.ToolResult, wants ...string) world.ToolResult {
	t.Helper()
	if got.IsError {
		t.Fatalf("the call failed:\n%s", text.Clip(got.Text, 4000))
	}
	contains(t, got.Text, wants...)
	return got
}

func fails(t *testing.T, got world.ToolResult, code string, wants ...string) world.ToolResult {
	t.Helper()
	if !got.IsError || !strings.HasPrefix(got.Text, "Error ["+code) {
		t.Fatalf("want error %s, got isError=%v:\n%s", code, got.IsError, text.Clip(got.Text, 4000))
	}
	contains(t, got.Text, wants...)
	return got
}

// exits checks a command's exit code and standard output, which it returns.
func exits(t *testing.T, got world.Output, code int, wants ...string) string {
	t.Helper()
	if got.Code != code {
		t.Fatalf("exit %d, want %d\nstdout: %s\nstderr: %s", got.Code, code, text.Clip(got.Stdout, 4000), got.Stderr)
	}
	contains(t, got.Stdout, wants...)
	return got.Stdout
}

func modelCalls(t *testing.T, w *world.World, want int) []request {
	t.Helper()
	calls := w.Model.Requests()
	equal(t, "model calls", len(calls), want)
	return calls
}

func awaitModelCalls(t *testing.T, w *world.World, count int) {
	t.Helper()
	world.Eventually(t, "the model is called", func() bool { return len(w.Model.Requests()) >= count })
}

func decode[T any](t *testing.T, data string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text.Clip(data, 4000))
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// report is what tests read of --json.
type report struct {
	Answer, Backend, Model, State string
	Handle                        string `json:"session_handle"`
	Warnings                      []string
	Error                         *struct {
		Code      string
		Retryable bool
	}
}

var resultSchema = sync.OnceValues(func() (*schema.Schema, error) {
	published, err := os.ReadFile("../../docs/result.schema.json")
	return schema.New(published), err
})

// decodeReport also holds the output against the published schema.
func decodeReport(t *testing.T, output string) report {
	t.Helper()
	published, err := resultSchema()
	must(t, err)
	if faults := published.Check([]byte(output)); len(faults) > 0 {
		t.Fatalf("the published schema rejects this: %v\n%s", faults, text.Clip(output, 4000))
	}
	return decode[report](t, output)
}

// lines returns size bytes of numbered lines, with characters of every width.
func lines(size int) string {
	var all strings.Builder
	for n := 0; all.Len() < size; n++ {
		fmt.Fprintf(&all, "line %d: zażółć 🙂 € plain words\n", n)
	}
	head := text.Head(all.String(), size-1)
	return head + strings.Repeat(".", size-len(head))
}
