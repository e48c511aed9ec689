//go:build live

package codex

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
)

// subscriber has a made-up ChatGPT login, which a loopback server answers with status.
func subscriber(t *testing.T, status int) *world.World {
	t.Helper()
	chatGPT := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"error":{"code":"refresh_token_expired"}}`)
	}))
	t.Cleanup(chatGPT.Close)
	w := world.Live(t, "codex")
	w.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", chatGPT.URL+"/token")
	extendConfig(w, fmt.Sprintf("chatgpt_base_url = %q", chatGPT.URL), "")
	token := "e30." + base64.RawURLEncoding.EncodeToString(
		[]byte(`{"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"acct"}}`)) + ".x"
	w.Write(inCodexHome(w, "auth.json"), fmt.Sprintf(
		`{"auth_mode":"chatgpt","last_refresh":%q,"tokens":{"id_token":%q,"access_token":"made-up","refresh_token":"made-up","account_id":"acct"}}`,
		time.Now().UTC().Format(time.RFC3339), token))
	return w
}

func TestLiveExpiredLogin(t *testing.T) {
	t.Parallel()
	w := subscriber(t, http.StatusUnauthorized)
	_, err := New().Probe(t.Context(), find(t, w))
	wantCode(t, err, contract.AuthRequired)
	_, err = ask(t, w, backends.Turn{}, modelserver.Reply{Status: http.StatusUnauthorized})
	wantCode(t, err, contract.AuthRequired)
}

func TestLiveOutageInTheProbeIsRetryable(t *testing.T) {
	t.Parallel()
	_, err := New().Probe(t.Context(), find(t, subscriber(t, http.StatusServiceUnavailable)))
	if wantCode(t, err, contract.ProcessError); !contract.AsError(err).Retryable {
		t.Errorf("not retryable: %v", err)
	}
}

func TestLivePassedKeyOutranksASubscription(t *testing.T) {
	t.Parallel()
	w, log := subscriber(t, http.StatusUnauthorized), debuglog.Open(t.TempDir(), "call")
	defer log.Close()
	w.Setenv("CODEX_API_KEY", "made-up-chosen")
	cli, stored := find(t, w), w.Read(inCodexHome(w, "auth.json"))
	cli.Passed = []string{"CODEX_API_KEY"}
	ctx := debuglog.With(t.Context(), log)
	found, err := New().Probe(ctx, cli)
	if err != nil || found.Billing != backends.BillingAPIKey || len(found.Withhold) > 0 {
		t.Fatalf("got %+v, %v", found, err)
	}
	reply, err := New().Run(ctx, cli, backends.Turn{Dir: w.Repo, Prompt: "Hello?", Probe: found, Scratch: t.TempDir(), Grace: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	if request := w.Model.Requests()[0]; request.Credential != "made-up-chosen" || reply.Effort == "" || request.Effort != reply.Effort {
		t.Errorf("it ran with %q at %q, and said %q", request.Credential, request.Effort, reply.Effort)
	}
	if w.Read(inCodexHome(w, "auth.json")) != stored || strings.Contains(w.Read(log.Path()), "made-up-chosen") {
		t.Error("the key was stored or logged")
	}
}

func TestLiveRejectedFlagNamesTheVersion(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	cli := find(t, w)
	found, err := New().Probe(t.Context(), cli)
	if err != nil {
		t.Fatal(err)
	}
	cli.Args = []string{"--no-such-flag"}
	_, err = New().Run(t.Context(), cli, backends.Turn{Dir: w.Repo, Probe: found, Scratch: t.TempDir(), Grace: time.Second})
	if wantCode(t, err, contract.CLIUnsupported); !strings.Contains(err.Error(), found.Version) || strings.Contains(err.Error(), "Try again") {
		t.Errorf("got %v", err)
	}
}
