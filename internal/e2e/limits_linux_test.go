package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"coagent8/fixtures/world"
)

// cappedHost starts a server that the system ends if it takes much memory or
// processor time. Unlike a clock, these do not depend on the machine's load.
func cappedHost(t *testing.T, w *world.World) *world.Client {
	t.Helper()
	host := w.MCP(world.MCPOptions{})
	pid := host.Process().Pid
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: 512 << 20, unix.RLIMIT_CPU: 10} {
		must(t, unix.Prlimit(pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil))
	}
	t.Cleanup(func() {
		host.Request("tools/list", "")
		t.Logf("peak: %.0f MiB", memoryMiB(t, pid, "VmHWM"))
	})
	return host
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// wide is a list of about that many bytes.
func wide(size int) string { return "[" + strings.Repeat("1,", size/2) + "1]" }

func TestLimitsOfAnMCPLine(t *testing.T) {
	call := func(proposal string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"consult","arguments":{"proposal":` + proposal + `}}}`
	}
	type refused struct {
		line func() string
		want string
	}
	forCases(t, map[string]refused{
		"long":        {func() string { return call(`"` + strings.Repeat("x", 40<<20) + `"`) }, "16 MiB"},
		"markup":      {func() string { return call(`"` + strings.Repeat("<", 15<<20) + `"`) }, "4 MiB"},
		"deep":        {func() string { return call(nested(9000)) }, "nested too deeply"},
		"deeper":      {func() string { return call(nested(4 << 20)) }, "nested too deeply"},
		"a long list": {func() string { return call(wide(8 << 20)) }, "20000 values"},
		"a batch":     {func() string { return wide(8 << 20) }, "20000 values"},
	}, func(t *testing.T, c refused) {
		host := cappedHost(t, world.New(t))
		host.SendLine(c.line())
		contains(t, world.JSON(host.Stray()), c.want)
	})
}

func TestLimitsOfArguments(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "claude"))
	host := cappedHost(t, w)
	overPrompt := strings.Repeat("x", 4<<20+1)
	for _, c := range []struct{ tool, arguments, want string }{
		{"consult", `{"proposal":"` + overPrompt + `"}`, "4 MiB"},
		{"review", `{"instructions":"` + overPrompt + `"}`, "256 KiB"},
		{"delegate", `{"task":"` + overPrompt + `"}`, "512 KiB"},
		{"consult", `{"proposal":` + nested(500) + `}`, "64 levels"},
		{"consult", args{"proposal": "q", "context_files": "[" + strings.Repeat(`"a",`, 100_000) + `"a"]`}.String(), "20000 values"},
		{"consult", `{"proposal":"q","timeout_ms":99}`, "at least 100"},
		{"consult", `{"proposal":"q","timeout_ms":1800001}`, "at most 1800000"},
		{"consult", `{"proposal":"q","timeout_ms":1e-999999999}`, "out of range"},
		{"delegate", `{"task":"q","timeout_ms":14400001}`, "at most 14400000"},
		{"delegate", `{"task":"q","max_rounds":6}`, "at most 5"},
		{"delegate", `{"task":"q","max_rounds":-1}`, "at least 0"},
		{"consult", `{"proposal":"q","panel":["claude"]}`, "2 to 5"},
		{"consult", `{"proposal":"q","panel":["a","b","c","d","e","f"]}`, "2 to 5"},
		{"session", `{"action":"list","limit":101}`, "100"},
	} {
		fails(t, host.Call(c.tool, c.arguments), "INPUT_LIMIT", c.want)
	}
	modelCalls(t, w, 0)
	if report := succeeds(t, host.Call("issue", args{"error_message": lines(2 << 20), "context": lines(2 << 20), "include_doctor": false}.String())); len(report.Text) > 3*4096 {
		t.Errorf("a report of %d bytes", len(report.Text))
	}
}

func TestLimitsOfBothConfigurationFiles(t *testing.T) {
	forCases(t, map[string]struct{ value, want string }{
		"long":        {`"` + strings.Repeat("x", 2<<20) + `"`, "large"},
		"deep":        {nested(1900), "64 levels"},
		"deeper":      {nested(400_000), "too deeply nested"},
		"a long list": {wide(1000 << 10), "too large"},
	}, func(t *testing.T, c struct{ value, want string }) {
		w := changedWorld(t)
		host := cappedHost(t, w)
		commitFile(w, ".coagent8.json", `{"checks":`+c.value+`}`)
		w.Write("new.txt", "new\n")
		fails(t, host.Call("review", `{}`), "CONFIG_INVALID", ".coagent8.json", c.want)
		configure(w, `{"allowedChecks":`+c.value+`}`)
		fails(t, host.Call("consult", `{"proposal":"q"}`), "CONFIG_INVALID", "config.json", c.want)
		contains(t, host.Call("doctor", `{"scope":"health"}`).Text, c.want)
		modelCalls(t, w, 0)
	})
}

func TestLimitsOfAChange(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	host := cappedHost(t, w)
	w.Write("huge.txt", lines(10<<20+1))
	succeeds(t, host.Call("review", `{}`), "Verdict: BLOCKED", "huge.txt")
	for i := range 4 {
		w.Write(fmt.Sprintf("large%d.txt", i), lines(9<<20))
	}
	fails(t, host.Call("review", `{}`), "INPUT_LIMIT", "3 MiB")
	modelCalls(t, w, 1)
}

func TestLimitsOfAnAnswer(t *testing.T) {
	forEach(t, append([]string{"gemini"}, everyCLI...), func(t *testing.T, cli string) {
		w := withChange(withGemini(world.New(t, cli)))
		host := cappedHost(t, w)
		for _, size := range []int{1<<20 + 1, 9 << 20} {
			say(w, reply{Text: lines(size)})
			fails(t, host.Call("consult", args{"proposal": "q", "backend": cli}.String()), "BUFFER_LIMIT")
		}
		for _, findings := range []string{nested(5000), nested(400_000), wide(900 << 10)} {
			say(w, reply{Text: `{"coverage":"COMPLETE","verdict":"READY","summary":"s","findings":` + findings + `}`})
			got := host.Call("review", args{"backend": cli}.String())
			contains(t, got.Line("Verdict: "), "BLOCKED", "valid answer")
		}
	})
}

func TestLimitsOfAStreamCostOnlyTheLine(t *testing.T) {
	forEach(t, append([]string{"gemini"}, everyCLI...), func(t *testing.T, cli string) {
		w := withGemini(world.New(t, cli))
		var noise strings.Builder
		for _, depth := range []int{9000, 2 << 20, 5 << 20} {
			fmt.Fprintf(&noise, `{"type":"user","event":"news","method":"news","params":%s}`+"\n", nested(depth))
		}
		w.Write(w.Home+"/noise", noise.String())
		standIn := filepath.Join(w.Home, cli)
		must(t, os.Rename(w.Path(cli), standIn))
		writeScript(t, w, w.Path(cli), "#!/bin/sh\n"+
			`case "$*" in *app-server*|*stream-json*|*--acp*) cat "$HOME/noise";; esac; exec '`+standIn+`' "$@"`)
		say(w, reply{Text: "Still here."})
		succeeds(t, cappedHost(t, w).Call("consult", args{"proposal": "q", "backend": cli}.String()), "Still here.")
	})
}

func TestLimitsOfStoredRecordsCostOnlyTheRecord(t *testing.T) {
	forCases(t, map[string]int{"deep": 20_000, "deeper": 1 << 20}, func(t *testing.T, depth int) {
		w := world.New(t, "codex")
		damaged := newSession(t, w, "q")
		must(t, filepath.WalkDir(w.Data, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && strings.HasPrefix(filepath.Ext(entry.Name()), ".json") {
				w.Write(path, `{"format":1,"result":`+nested(depth)+"}\n")
			}
			return err
		}))
		host := cappedHost(t, w)
		fails(t, host.Call("session", action("result", damaged)), "", "damaged")
		fresh := succeeds(t, host.Call("consult", `{"proposal":"q"}`), "(ready)").Handle()
		succeeds(t, host.Call("session", `{"action":"list"}`), fresh, "Warning: ")

		must(t, os.Truncate(sessionFile(t, w, fresh, "history.jsonl"), 600<<20))
		succeeds(t, host.Call("session", action("history", fresh)), "request: ")
		must(t, os.Truncate(sessionFile(t, w, fresh, "session.json"), 600<<20))
		fails(t, host.Call("session", action("result", fresh)), "", "large")
	})
}
