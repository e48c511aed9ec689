//go:build live

package claude

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"coagent8/backends"
	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// live returns the real CLI with no settings and no login, pointed at the model
// server by its environment.
func live(t testing.TB) rig {
	t.Helper()
	r := rig{world.Live(t, "claude"), t}
	r.Env = r.Env.Without(apiKeyVariable)
	r.Write(r.settingsPath(), "{}")
	return r
}

func liveWithKey(t testing.TB) rig {
	t.Helper()
	r := live(t)
	r.Setenv(apiKeyVariable, "made-up-inherited-key")
	return r
}

func (r rig) transcripts() []string {
	r.t.Helper()
	paths, err := filepath.Glob(filepath.Join(configDir(r.Env), "projects", "*", "*.jsonl"))
	if err != nil {
		r.t.Fatal(err)
	}
	return paths
}

func TestLiveConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: New(), Live: true})
}

func TestLiveNoModelFallback(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	r.Write(r.settingsPath(), `{"fallbackModel":["haiku"],"env":{"CLAUDE_CODE_NO_MODEL_FALLBACK":"0"}}`)
	chosen := r.probe().DefaultModel
	r.Model.Script(func(request modelserver.Request) modelserver.Reply {
		if request.Model == chosen {
			return modelserver.Reply{Status: http.StatusBadRequest}
		}
		t.Errorf("%s ran in place of %s", request.Model, chosen)
		return modelserver.Reply{Text: "From another model."}
	})
	_, err := r.run(backends.Turn{})
	wantCode(t, err, contract.ProcessError)
}

func TestLiveDeletedTranscript(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	r.probe()
	if left := r.transcripts(); len(left) != 0 {
		t.Fatalf("the probe left %q", left)
	}
	first, _ := r.answer(backends.Turn{})
	if err := os.Remove(r.transcripts()[0]); err != nil {
		t.Fatal(err)
	}
	_, err := r.run(backends.Turn{Resume: first.Conversation})
	wantCode(t, err, contract.SessionInvalid)
	if n := len(r.Model.Requests()); n != 1 {
		t.Errorf("the model was called %d times, want only for the first turn", n)
	}
}

func TestLiveChoicesAreNeverFlags(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	if _, request := r.answer(backends.Turn{Model: "--version", Effort: "--help"}); request.Model != "--version" {
		t.Errorf("the model asked for was %q", request.Model)
	}
}

func TestLiveHostVariablesDoNoHarm(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	r.Setenv("CLAUDE_CODE_ENTRYPOINT", "claude-vscode")
	r.Setenv("CLAUDE_CODE_SIMPLE", "1")
	r.Setenv(effortVariable, "max")
	if _, request := r.answer(backends.Turn{Effort: "low"}); request.Effort != "low" || !offersOnlyReading(request) {
		t.Errorf("the model got effort %q and the tools %q", request.Effort, request.Tools)
	}
}

func TestLiveBinaryBehindTheLauncher(t *testing.T) {
	t.Parallel()
	r := live(t)
	launcher, err := filepath.EvalSymlinks(r.Path("claude"))
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Dir(filepath.Dir(launcher))
	if got := nativeBinary(filepath.Join(root, "cli-wrapper.cjs")); got == "" || got != r.cli().Path {
		t.Errorf("found %q behind the script, and %q behind the link", got, r.cli().Path)
	}
}
