package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/security"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestErrorsAreClassifiedByTheirFields(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]contract.Code{
		`{"codexErrorInfo":"unauthorized"}`:                                           contract.AuthRequired,
		`{"codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":401}}}`:          contract.AuthRequired,
		`{"codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":null}}}`:         contract.ProcessError,
		`{"codexErrorInfo":{"responseTooManyFailedAttempts":{"httpStatusCode":429}}}`: contract.RateLimited,
		`{"codexErrorInfo":"projectSpendLimitExceeded"}`:                              contract.RateLimited,
		`{"codexErrorInfo":"contextWindowExceeded"}`:                                  contract.InputLimit,
		`{"codexErrorInfo":"sandboxError"}`:                                           contract.SandboxUnavailable,
		`{"codexErrorInfo":"other","message":"line 401 mentions a rate limit"}`:       contract.ProcessError,
		`{"codexErrorInfo":["a shape from the future"]}`:                              contract.ProcessError,
	} {
		if got := parse[turnError](t, text).classify(nil); got.Code != want {
			t.Errorf("%s gave %v, want %s", text, got, want)
		}
	}
}

func TestResetTime(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	for message, want := range map[string]time.Time{
		"Limit hit. Try again at 3:04 PM.":                now.Add(6*time.Hour + 4*time.Minute),
		"Upgrade or try again at Jan 22nd, 2030 9:00 AM.": now.AddDate(0, 0, 21),
		"Try again later.":                                {},
	} {
		if got := resetTime(message, now); !got.Equal(want) {
			t.Errorf("%q gave %v, want %v", message, got, want)
		}
	}
	limits := parse[rateLimits](t, `{"rateLimits":{"primary":{"usedPercent":10,"resetsAt":5},"secondary":{"usedPercent":104,"resetsAt":9}}}`)
	if got := parse[turnError](t, `{"codexErrorInfo":"usageLimitExceeded"}`).classify(limits.tightest(now)); got.ResetAt.Unix() != 9 {
		t.Errorf("ResetAt = %v, want that of the exhausted window", got.ResetAt)
	}
}

func TestEveryPartOfTheProfileMustBeConfirmed(t *testing.T) {
	t.Parallel()
	const good = `{"approvalPolicy":"never","sandbox":{"type":"readOnly","networkAccess":false},"activePermissionProfile":{"id":"coagent8"}}`
	if err := parse[threadReply](t, good).confirmReadOnly(); err != nil {
		t.Fatal(err)
	}
	for old, weaker := range map[string]string{`"never"`: `{"granular":{}}`, "readOnly": "workspaceWrite", "false": "true", `{"id":"coagent8"}`: "null"} {
		wantCode(t, parse[threadReply](t, strings.Replace(good, old, weaker, 1)).confirmReadOnly(), contract.SandboxUnavailable)
	}
}

// replay feeds notifications, each a method and its parameters, to a turn that
// then completes.
func replay(notifications ...string) (*progress, error) {
	p := newProgress(nil)
	p.opened("T", "asked")
	for _, line := range slices.Concat([]string{`turn/started {"turn":{"id":"U"}}`}, notifications, []string{`turn/completed {"turn":{"status":"completed"}}`}) {
		method, params, _ := strings.Cut(line, " ")
		if err := p.notified(method, json.RawMessage(params)); err != nil {
			return p, err
		}
	}
	return p, p.verdict()
}

func said(phase, text string) string {
	return `item/completed {"item":{"type":"agentMessage","phase":"` + phase + `","text":"` + text + `"}}`
}

func TestReplyHoldsWhatThisTurnDid(t *testing.T) {
	t.Parallel()
	const usage = `thread/tokenUsage/updated {"turnId":"U","tokenUsage":{"total":{"inputTokens":300},"last":{"inputTokens":100}}}`
	p, err := replay(said("commentary", "Looking."), said("partial_answer", "One."), said("final_answer", "Two."),
		usage, usage, `model/rerouted {"toModel":"other"}`,
		`item/completed {"threadId":"elsewhere","item":{"type":"agentMessage","text":"Stray."}}`)
	reply := p.reply(err)
	if err != nil || reply.Answer != "One.\n\nTwo." || reply.Model != "other" || len(reply.Warnings) != 1 || reply.Usage.Input != 100 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestTurnsThatMustNotSucceed(t *testing.T) {
	t.Parallel()
	for last, want := range map[string]contract.Code{
		said("commentary", "Still looking."):                  contract.ProtocolError,
		`item/agentMessage/delta {"delta":"Half"}`:            contract.ProtocolError,
		`item/completed {"item":{"type":"commandExecution"}}`: contract.ProtocolError,
		`mcpServer/startupStatus/updated {"name":"x"}`:        contract.SandboxUnavailable,
		`item/started {"item":{"type":"mcpToolCall"}}`:        contract.SandboxUnavailable,
	} {
		if _, err := replay(said("", "Earlier."), last); !contract.HasCode(err, want) {
			t.Errorf("%s gave %v, want %s", last, err, want)
		}
	}
}

func TestOnlyNeededLinesMayNotBeCut(t *testing.T) {
	t.Parallel()
	for head, needed := range map[string]bool{
		`{"method":"item/completed","params":{"item":{"type":"commandExecution","x":"`: false,
		`{"method":"item/completed","params":{"item":{"type":"agentMessage","text":"`:  true,
		`{"id":0,"method":"item/fileChange/requestApproval","params":{"`:               true,
		`{"id":4,"result":{"`: true,
	} {
		if err := checkCut(wire.Line{Data: []byte(head), Cut: true}); contract.HasCode(err, contract.BufferLimit) != needed {
			t.Errorf("%s gave %v", head, err)
		}
	}
}

func TestActivityIsOneLineOfWholeWords(t *testing.T) {
	t.Parallel()
	command := item{Type: "commandExecution", Command: "echo\n" + strings.Repeat("k", 200)}
	if got := command.activity(); got != "running echo …" {
		t.Errorf("got %q", got)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestChosenProvidersVariablesAreKept(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	writeFile(t, filepath.Join(home, "config.toml"), `model_provider = "a"
[model_providers]
a = { env_key = "A_KEY", env_http_headers = { X-Team = "A_TEAM" } }
b = { env_key = "B_KEY" }`)
	env := security.Env{"CODEX_HOME=" + home, "A_KEY=1", "A_TEAM=1", "B_KEY=1", "CODEX_THREAD_ID=1"}
	if foreign := env.Without(variables(env)...); !slices.Equal(foreign, security.Env{"B_KEY=1", "CODEX_THREAD_ID=1"}) {
		t.Errorf("not counted as Codex's: %v", foreign)
	}
}

func TestNativeBinaryInEachLayout(t *testing.T) {
	t.Parallel()
	here := platformOf(runtime.GOOS, runtime.GOARCH)
	for _, holder := range []string{"codex/node_modules/@openai/codex-" + here.npm, "codex-" + here.npm, "codex"} {
		scope := t.TempDir()
		launcher := filepath.Join(scope, "codex", "bin", "codex.js")
		if got := nativeBinary(launcher); got != "" {
			t.Errorf("found %s before it was installed", got)
		}
		want := filepath.Join(scope, holder, "vendor", here.target, "bin", here.binary)
		writeFile(t, want, "")
		if got := nativeBinary(launcher); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSlowCommandDoesNotTakeBackTheAnswer(t *testing.T) {
	t.Parallel()
	const command = ` {"item":{"id":"slow","type":"commandExecution"}}`
	p, err := replay("item/started"+command, said("", "Done."), "item/completed"+command)
	if reply := p.reply(err); err != nil || reply.Answer != "Done." {
		t.Errorf("got %+v, %v", reply, err)
	}
}
