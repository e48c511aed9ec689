package claude

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/security"
)

func standIn(t *testing.T) rig {
	t.Helper()
	return rig{world.New(t, "claude"), t}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: New()})
}

func TestOldVersionIsUnsupported(t *testing.T) {
	t.Parallel()
	r := standIn(t)
	r.Configure("claude", modelserver.StandIn{Version: "2.1.99"})
	_, err := New().Probe(r.context(), r.cli())
	wantCode(t, err, contract.CLIUnsupported)
}

func TestProbeOfASubscriber(t *testing.T) {
	t.Parallel()
	r := standIn(t)
	r.Configure("claude", modelserver.StandIn{Subscription: true, QuotaUsedPercent: new(75.0), DefaultModel: "claude-haiku-5-5"})
	r.Setenv(apiKeyVariable, "made-up-inherited-key")
	found := r.probe()
	if found.Billing != backends.BillingSubscription || !slices.Equal(found.Withhold, []string{apiKeyVariable}) {
		t.Errorf("Billing = %q and Withhold = %q, want the subscription without the key", found.Billing, found.Withhold)
	}
	if found.Quota == nil || found.Quota.Remaining != 0.25 || found.Quota.ResetAt.IsZero() {
		t.Errorf("Quota = %+v, want a quarter and a reset time", found.Quota)
	}
	if found.DefaultModel != "claude-haiku-5-5" {
		t.Errorf("DefaultModel = %q, want the user's", found.DefaultModel)
	}
}

func TestSettingsTravelInAPrivateFile(t *testing.T) {
	t.Parallel()
	r := standIn(t)
	r.Write(r.settingsPath(), "\uFEFF"+`{
		"apiKeyHelper": "echo made-up-secret", "model": "haiku", "cleanupPeriodDays": 999,
		"env": {"TOKEN": "made-up-secret", "NUMBER": 1, "CLAUDE_CODE_SIMPLE": "1", "COAGENT8_NESTED_TURN": "",
			"CLAUDE_CODE_NO_MODEL_FALLBACK": "0", "CLAUDE_CODE_EFFORT_LEVEL": "max"},
		"permissions": {"allow": ["Bash"], "deny": ["Read(.env)"], "defaultMode": "bypassPermissions", "additionalDirectories": ["/"]},
		"hooks": {"Stop": []}, "fallbackModel": "sonnet"}`)
	r.Model.Script(func(request modelserver.Request) modelserver.Reply {
		path := request.Args[slices.Index(request.Args, "--settings")+1]
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the settings file is not private: %v, %v", info, err)
		}
		data, _ := os.ReadFile(path)
		return modelserver.Reply{Text: string(data)}
	})
	reply, request := r.answer(backends.Turn{Effort: "low"})
	const want = `{"apiKeyHelper":"echo made-up-secret","env":{"NUMBER":1,"TOKEN":"made-up-secret"},"model":"haiku",` +
		`"cleanupPeriodDays":999,"permissions":{"deny":["Read(.env)"]}}`
	if diff := cmp.Diff(want, reply.Answer); diff != "" {
		t.Errorf("the settings handed on (-want +got):\n%s", diff)
	}
	if line := strings.Join(request.Args, " "); strings.Contains(line, "made-up-secret") {
		t.Errorf("a secret is on the command line: %s", line)
	}
}

func TestBrokenSettingsStopTheCall(t *testing.T) {
	t.Parallel()
	r := standIn(t)
	r.Write(r.settingsPath(), `{"env": `)
	_, err := r.run(backends.Turn{})
	wantCode(t, err, contract.ConfigInvalid)
	if !strings.Contains(err.Error(), r.settingsPath()) || r.Starts("claude") != 0 {
		t.Errorf("got %v after %d starts, want the file named and no start", err, r.Starts("claude"))
	}
}

func TestChoicesAreNeverFlags(t *testing.T) {
	t.Parallel()
	const flag = "--dangerously-skip-permissions"
	r := standIn(t)
	_, request := r.answer(backends.Turn{Model: flag, Effort: flag})
	if slices.Contains(request.Args, flag) || request.Model != flag {
		t.Errorf("model %q from the arguments %q", request.Model, request.Args)
	}
	_, err := r.run(backends.Turn{Effort: flag, Probe: r.probe()})
	wantCode(t, err, contract.ModelUnavailable)
	_, err = r.run(backends.Turn{Resume: flag})
	wantCode(t, err, contract.SessionInvalid)
}

func TestCloudKeysAreKeptOnlyForTheCloudInUse(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := security.Env{configDirVariable + "=" + dir, "AWS_SECRET_ACCESS_KEY=a", "AZURE_CLIENT_SECRET=b", "CLAUDE_CODE_MESSAGING_TOKEN=c"}
	want := func(env security.Env, names ...string) {
		t.Helper()
		if got := namesOf(env.Only(vendorVariables(env)...).Without(configDirVariable)); !slices.Equal(got, names) {
			t.Errorf("kept %q, want %q", got, names)
		}
	}
	want(env)
	want(env.With("CLAUDE_CODE_USE_BEDROCK", "0"), "CLAUDE_CODE_USE_BEDROCK")
	want(env.With("CLAUDE_CODE_USE_FOUNDRY", "true"), "AZURE_CLIENT_SECRET", "CLAUDE_CODE_USE_FOUNDRY")
	if err := os.WriteFile(filepath.Join(dir, "settings.json"), []byte(`{"env":{"CLAUDE_CODE_USE_BEDROCK":1}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	want(env, "AWS_SECRET_ACCESS_KEY")
}

func TestRelativeConfigDirNeverNamesTheWorkspace(t *testing.T) {
	t.Parallel()
	if got := childEnvironment(backends.CLI{Env: security.Env{configDirVariable + "=.claude"}}, nil).Get(configDirVariable); !filepath.IsAbs(got) {
		t.Errorf("the child gets %q, want an absolute folder", got)
	}
}
