package script

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"coagent8/execution/internal/script/box"
	"coagent8/fixtures/world"
)

// echo answers each call with its arguments. One with "fail" is refused, and one with "hang" never ends.
type echo struct{ printed []string }

func (*echo) call(ctx context.Context, message box.Message) json.RawMessage {
	if strings.Contains(message.Text, "hang") {
		<-ctx.Done()
	}
	if strings.Contains(message.Text, "fail") {
		return json.RawMessage(`{"answer":"partial","error":{"code":"RATE_LIMITED","message":"Wait.","retryable":true}}`)
	}
	return json.RawMessage(`{"answer":` + message.Text + `,"error":null}`)
}

func (e *echo) print(message box.Message) {
	e.printed = append(e.printed, message.Type+" "+message.Text)
}

// testLimits leave no race between the clock and the work, which the race detector slows forty times.
func testLimits() box.Limits {
	limits := usualLimits()
	limits.TimeMS, limits.MemoryBytes = 600_000, 8<<20
	return limits
}

func runSource(t *testing.T, source string, limits box.Limits) (box.Message, []string) {
	t.Helper()
	h := new(echo)
	var calls sync.WaitGroup
	defer calls.Wait()
	last, err := execute(t.Context(), box.Start{Source: source, Args: json.RawMessage(`{"q":{"deep":[1]}}`), Limits: limits, Tools: []string{"consult"}}, "", h, calls.Go)
	if err != nil {
		t.Fatal(err)
	}
	return last, h.printed
}

func TestScriptsGiveTheirValue(t *testing.T) {
	for source, want := range map[string]string{
		`return "as it is"`:              "as it is",
		`return context.args // comment`: `{"q":{"deep":[1]}}`,
		``:                               "",
		`let n = 0; for (const i of [1, 2]) n += (await tools.consult({i})).answer.i; return n`:                                       "3",
		`return (await Promise.all([1, 2].map(i => tools.consult({i})))).map(r => r.answer.i)`:                                        "[1,2]",
		`return (await Promise.allSettled([tools.consult({fail: 1}), tools.consult()])).map(r => r.status)`:                           `["rejected","fulfilled"]`,
		`return (await Promise.race([tools.consult({hang: 1}), tools.consult({i: 1})])).answer`:                                       `{"i":1}`,
		`try { await tools.consult({fail: 1}) } catch (e) { return [e instanceof Error, e.code, e.retryable, e.result.answer] }`:      `[true,"RATE_LIMITED",true,"partial"]`,
		`class Mine extends Error { constructor() { super("m"); this.name = "Mine" } }; return String(new Mine())`:                    "Mine: m",
		`const counts = {}; counts["constructor"] = 1; counts.toString = 2; return counts`:                                            `{"constructor":1,"toString":2}`,
		`return ["eval", "Function", "std", "os", "require", "process", "fetch", "print", "__coagent8"].filter(n => n in globalThis)`: "[]",
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			if got, _ := runSource(t, source, testLimits()); got.Type != box.Done || got.Text != want {
				t.Errorf("%+v, want %s", got, want)
			}
		})
	}
}

// The engine gives up after 2^20 jobs in a row. The built binary is the box, as it has no race detector.
func TestAScriptMayAwaitOverAMillionTimes(t *testing.T) {
	t.Parallel()
	start, _ := json.Marshal(box.Start{Source: `let n = 0; while (n < 1100000) { await null; n++ } return n`, Limits: testLimits(), Tools: []string{}})
	cmd := exec.CommandContext(t.Context(), world.Binary(t), box.Argument)
	cmd.Stdin = bytes.NewReader(start)
	if got, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(got), `{"type":"done","text":"1100000"}`+"\n") {
		t.Errorf("%s, %v", got, err)
	}
}

func TestTheBoxHolds(t *testing.T) {
	t.Parallel()
	got, printed := runSource(t, `
		const attempts = [
			() => eval("1"), () => Function("return 1"), () => import("os"), () => import("/etc/passwd"),
			...[() => {}, async () => {}, function* () {}, async function* () {}, tools.consult, console.log, Object, Object.getOwnPropertyDescriptor(Error.prototype, "name").get]
				.flatMap(f => [() => f.constructor("return 1"), () => Object.getPrototypeOf(f.constructor).constructor("return 1"), () => Reflect.construct(f.constructor, ["return 1"])]),
			() => { tools.consult = 1 }, () => { tools.more = 1 }, () => { tools = 1 }, () => { context.args.q.deep.push(2) }, () => { context.limits.calls = 99 },
			() => { JSON.stringify = 1 }, () => { Promise.prototype.then = 1 }, () => { Object.prototype.toJSON = 1 }, () => { Object.prototype.toString = 1 },
			() => { Error.prototype.name = "x" }, () => { globalThis.more = 1 }, () => { Object.getPrototypeOf([].values()).next = 1 }, () => { ({}).toString.x = 1 },
		];
		const worked = [];
		for (const attempt of attempts) { try { await attempt(); worked.push(String(attempt)) } catch {} }
		console.log("tried", attempts.length, {a: 1});
		context.telemetry.emitProgress("done");
		return worked`, testLimits())
	if got.Text != "[]" || strings.Join(printed, "|") != `log tried 41 {"a":1}|progress done` {
		t.Errorf("%+v, %q", got, printed)
	}
}

func TestAllThatAScriptCanReachIsFrozen(t *testing.T) {
	t.Parallel()
	got, _ := runSource(t, `
		const seen = new Set(), thawed = [];
		const visit = (value, path) => {
			if (Object(value) !== value || seen.has(value)) return;
			seen.add(value);
			if (!Object.isFrozen(value)) thawed.push(path);
			visit(Object.getPrototypeOf(value), path + " proto");
			for (const key of Reflect.ownKeys(value)) {
				for (const part of Object.values(Object.getOwnPropertyDescriptor(value, key))) visit(part, path + "." + String(key));
			}
		};
		visit(globalThis, "global");
		for (const made of [async () => {}, function* () {}, async function* () {}, [].values(), new Map().keys(), "".matchAll(/a/g)]) {
			visit(Object.getPrototypeOf(made), String(made));
		}
		return [seen.size > 500, thawed]`, testLimits())
	if got.Text != "[true,[]]" {
		t.Errorf("%+v", got)
	}
}

func TestEachFaultHasItsKindLineAndWords(t *testing.T) {
	for source, want := range map[string]box.Message{
		"\n\nlet = = 1":                                                {Kind: box.Syntax, Line: 3, Text: "SyntaxError"},
		"\nif (true) {\n":                                              {Kind: box.Syntax, Line: 2, Text: "SyntaxError"},
		"\r\nnull.x":                                                   {Kind: box.Exception, Line: 2, Text: "TypeError"},
		"\nawait tools.consult({fail: 1})":                             {Kind: box.Exception, Line: 2, Text: "RATE_LIMITED: Wait."},
		"throw {toJSON() {}}":                                          {Kind: box.Exception, Text: "undefined"},
		`throw new Error("stack overflow")`:                            {Kind: box.Exception, Text: "Error: stack overflow"},
		"await Promise.any([tools.consult({fail: 1})])":                {Kind: box.Exception, Text: "RATE_LIMITED: Wait."},
		"throw {why: 1}":                                               {Kind: box.Exception, Text: `{"why":1}`},
		"}); (() => {}).constructor('1'); (function(){":                {Kind: box.Exception, Line: 1, Text: "cannot make code"},
		"\nMath.random(); while (Math.random() < 2) {}":                {Kind: box.Time, Line: 2, Text: "its own time"},
		"\nMath.random(); Math.random(); while (Math.random() < 2) {}": {Kind: box.Time, Line: 2, Text: "its own time"},
		"\nMath.random();\n\nwhile (true) {}":                          {Kind: box.Time, Line: 2, Text: "or starts after it"},
		"const f = async () => { for (;;); }; for (;;) await f().catch(() => {})": {Kind: box.Time, Text: "its own time"},
		"await tools.consult();\nMath.random(); while (Math.random() < 2) {}":     {Kind: box.Time, Line: 2, Text: "its own time"},
		"for (;;) await null":                                         {Kind: box.Time, Text: "its own time"},
		"Array.prototype.indexOf.call({length: 2**53-1}, 1)":          {Kind: box.Time, Text: "built-in"},
		`/^(a+)+$/.test("a".repeat(40) + "!")`:                        {Kind: box.Time, Line: 1, Text: "regular expression"},
		"const a = []; for (;;) a.push(new Array(1e5).fill(1))":       {Kind: box.Memory, Text: "memory"},
		"const a = []; for (;;) a.push({n: {}})":                      {Kind: box.Memory, Text: "memory"},
		"let n = {}; for (;;) n = n.next = {prev: n}":                 {Kind: box.Memory, Text: "memory"},
		"let n = {}; for (;;) { await null; n = n.next = {prev: n} }": {Kind: box.Memory, Text: "memory"},
		"const a = [], add = () => a.push({a}); for (;;) add()":       {Kind: box.Memory, Text: "memory"},
		`return "é".repeat(3e6)`:                                      {Kind: box.Result, Text: "far too large"},
		"\nconst f = () => f() + 1; f()":                              {Kind: box.Recursion, Line: 2, Text: "nested"},
		`JSON.parse("[".repeat(1e6))`:                                 {Kind: box.Recursion, Text: "nested"},
		"for (;;) tools.consult({hang: 1})":                           {Kind: box.Calls, Line: 1, Text: "more than 64"},
		"await new Promise(() => {})":                                 {Kind: box.Stuck, Text: "nothing can settle"},
		"const a = {}; a.a = a; return a":                             {Kind: box.Result, Text: "circular"},
		`return "x".repeat(1e6)`:                                      {Kind: box.Result, Text: "1000000 bytes"},
		"\nfor (;;) try { await tools.consult() } catch {}":           {Kind: box.Calls, Line: 2, Text: "more than 64"},
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			limits := testLimits()
			if want.Kind == box.Time {
				limits.TimeMS = 1500
			}
			got, _ := runSource(t, source, limits)
			if got.Type != box.Fault || got.Kind != want.Kind || want.Line != 0 && got.Line != want.Line || !strings.Contains(got.Text, want.Text) {
				t.Errorf("%+v, want %+v", got, want)
			}
		})
	}
}
