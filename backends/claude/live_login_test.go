//go:build live

package claude

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/internal/contract"
)

func TestLiveLoginFromSettings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings  string
		configDir bool
		billing   backends.Billing
	}{
		"key helper":    {settings: `"apiKeyHelper":"echo made-up-own","env":{%s}`, billing: backends.BillingAPIKey},
		"key":           {settings: `"env":{"ANTHROPIC_API_KEY":"made-up-own",%s}`, billing: backends.BillingAPIKey},
		"gateway token": {settings: `"env":{"ANTHROPIC_AUTH_TOKEN":"made-up-own",%s}`, billing: backends.BillingProvider},
		"other folder":  {settings: `"env":{"CLAUDE_CODE_OAUTH_TOKEN":"made-up-own",%s}`, billing: backends.BillingSubscription, configDir: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := live(t)
			r.Env = r.Env.Without("ANTHROPIC_BASE_URL")
			if c.configDir {
				r.Write(r.settingsPath(), `{"apiKeyHelper":"echo made-up-wrong"}`)
				r.Setenv(configDirVariable, t.TempDir())
			}
			r.Write(r.settingsPath(), "{"+fmt.Sprintf(c.settings, `"ANTHROPIC_BASE_URL":"`+r.Model.URL+`"`)+"}")
			found := r.probe()
			if !found.SignedIn || found.Billing != c.billing {
				t.Errorf("SignedIn = %v and Billing = %q, want %q", found.SignedIn, found.Billing, c.billing)
			}
			if _, request := r.answer(backends.Turn{Probe: found}); request.Credential != "made-up-own" || request.Model != found.DefaultModel {
				t.Errorf("%s ran with %q, want %s with the user's login", request.Model, request.Credential, found.DefaultModel)
			}
		})
	}
}

func TestLiveCloudProviderFromSettings(t *testing.T) {
	t.Parallel()
	var signed atomic.Bool
	bedrock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// The CLI's one-token access checks at start-up are not streamed.
		if strings.HasSuffix(request.URL.Path, "/invoke-with-response-stream") && strings.Contains(request.Header.Get("Authorization"), "Credential=MADEUPKEYID/") {
			signed.Store(true)
		}
		http.Error(w, `{"message":"scripted refusal"}`, http.StatusBadRequest)
	}))
	defer bedrock.Close()
	r := live(t)
	r.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	r.Write(r.settingsPath(), `{"env":{"CLAUDE_CODE_USE_BEDROCK":"1","AWS_REGION":"us-east-1","ANTHROPIC_BEDROCK_BASE_URL":"`+bedrock.URL+
		`","AWS_ENDPOINT_URL":"`+bedrock.URL+`","AWS_ACCESS_KEY_ID":"MADEUPKEYID","AWS_SECRET_ACCESS_KEY":"made-up"}}`)
	if found := r.probe(); found.Billing != backends.BillingProvider || signed.Load() {
		t.Errorf("Billing = %q and turn begun = %v, want a provider and no turn", found.Billing, signed.Load())
	}
	_, err := r.run(backends.Turn{})
	wantCode(t, err, contract.ProcessError)
	if !signed.Load() || len(r.Model.Requests()) != 0 {
		t.Errorf("the turn did not go to the user's provider with the user's key: %v", err)
	}
}

func TestLiveDefaultModelAndEffort(t *testing.T) {
	t.Parallel()
	for name, effort := range map[string]string{"setting": `"effortLevel":"low"`, "variable": `"env":{"CLAUDE_CODE_EFFORT_LEVEL":"low"}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := liveWithKey(t)
			r.Write(r.settingsPath(), `{"model":"haiku",`+effort+`}`)
			found := r.probe()
			reply, request := r.answer(backends.Turn{})
			if !strings.Contains(request.Model, "haiku") || request.Effort != "low" || found.DefaultModel != request.Model || reply.Model != request.Model {
				t.Errorf("%s ran at %q; the probe said %s and the reply %s", request.Model, request.Effort, found.DefaultModel, reply.Model)
			}
			if _, request = r.answer(backends.Turn{Model: "sonnet", Effort: "high"}); !strings.Contains(request.Model, "sonnet") || request.Effort != "high" {
				t.Errorf("%s ran at %q, want the call's choices over the defaults", request.Model, request.Effort)
			}
		})
	}
}

func (r rig) storeSubscription() {
	r.Write(filepath.Join(configDir(r.Env), ".credentials.json"), fmt.Sprintf(
		`{"claudeAiOauth":{"accessToken":"made-up-subscription","expiresAt":%d,"scopes":["user:inference"],"subscriptionType":"max"}}`,
		time.Now().Add(24*time.Hour).UnixMilli()))
}

func TestLiveInheritedKeyIsWithheldFromASubscriber(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	want := func(billing backends.Billing, credential string, withheld ...string) {
		t.Helper()
		found := r.probe()
		_, request := r.answer(backends.Turn{Probe: found})
		if found.Billing != billing || !slices.Equal(found.Withhold, withheld) || request.Credential != credential {
			t.Errorf("billing %q, withheld %q, sent %q; want %q, %q, %q",
				found.Billing, found.Withhold, request.Credential, billing, withheld, credential)
		}
	}
	want(backends.BillingAPIKey, "made-up-inherited-key")
	r.storeSubscription()
	want(backends.BillingSubscription, "made-up-subscription", apiKeyVariable)
}

func TestLivePlanLimitSaysWhenItEnds(t *testing.T) {
	t.Parallel()
	r := live(t)
	r.storeSubscription()
	r.Model.Script(modelserver.Sequence(modelserver.Reply{UsageLimit: true}))
	reply, err := r.run(backends.Turn{})
	wantCode(t, err, contract.RateLimited)
	if at := contract.AsError(err).ResetAt; at.IsZero() || reply.Quota == nil || reply.Quota.Remaining != 0 {
		t.Errorf("ResetAt = %v and Quota = %+v", at, reply.Quota)
	}
}

func TestLiveRotatedKeyIsFetchedAgain(t *testing.T) {
	t.Parallel()
	r := live(t)
	key := filepath.Join(t.TempDir(), "key")
	r.Write(key, "made-up-old")
	r.Write(r.settingsPath(), `{"apiKeyHelper":"cat '`+key+`'"}`)
	r.Model.Script(func(request modelserver.Request) modelserver.Reply {
		if request.Credential == "made-up-new" {
			return modelserver.Reply{Text: "ok"}
		}
		r.Write(key, "made-up-new")
		return modelserver.Reply{Status: http.StatusUnauthorized}
	})
	if _, request := r.answer(backends.Turn{}); request.Credential != "made-up-new" {
		t.Errorf("the last request carried %q", request.Credential)
	}
}
