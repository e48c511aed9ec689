//go:build live

package claude

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestLiveAnOlderModelIsNotSwapped(t *testing.T) {
	t.Parallel()
	const named = "claude-opus-4-1"
	_, request := liveWithKey(t).answer(backends.Turn{Model: named, Admit: func(model string) error {
		if !strings.HasPrefix(model, named) {
			t.Errorf("it announced %s", model)
		}
		return nil
	}})
	if !strings.HasPrefix(request.Model, named) {
		t.Errorf("%s ran", request.Model)
	}
}

func TestLiveARefusedModelCostsNothing(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	r.Write(r.settingsPath(), `{"env":{"ANTHROPIC_DEFAULT_HAIKU_MODEL":"claude-opus-5-6"}}`)
	_, err := r.run(backends.Turn{Model: "haiku", Admit: func(model string) error { return contract.Errorf(contract.PolicyDenied, "Not %s.", model) }})
	if wantCode(t, err, contract.PolicyDenied); !strings.Contains(err.Error(), "claude-opus-5-6") || len(r.Model.Requests()) > 0 {
		t.Errorf("got %v, after %d requests", err, len(r.Model.Requests()))
	}
}

func TestLiveTheEffortThatRanIsNamed(t *testing.T) {
	t.Parallel()
	r := liveWithKey(t)
	for _, turn := range []backends.Turn{{}, {Effort: "low"}, {Model: "claude-haiku-4-5"}} {
		if reply, request := r.answer(turn); reply.Effort != request.Effort {
			t.Errorf("%s ran at %q, and the reply says %q", request.Model, request.Effort, reply.Effort)
		}
	}
}

func TestLivePaidExtraUsageIsSaid(t *testing.T) {
	t.Parallel()
	r := live(t)
	r.storeSubscription()
	model, err := url.Parse(r.Model.URL)
	if err != nil {
		t.Fatal(err)
	}
	relay := httputil.NewSingleHostReverseProxy(model)
	relay.ModifyResponse = func(response *http.Response) error {
		response.Header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		response.Header.Set("Anthropic-Ratelimit-Unified-Overage-Status", "allowed")
		return nil
	}
	front := httptest.NewServer(relay)
	defer front.Close()
	r.Setenv("ANTHROPIC_BASE_URL", front.URL)
	if reply, _ := r.answer(backends.Turn{}); !strings.Contains(strings.Join(reply.Warnings, "\n"), "extra usage") {
		t.Errorf("the warnings are %q", reply.Warnings)
	}
}

func TestLiveOldestReleaseConsultsAndWorksWithoutCommands(t *testing.T) {
	t.Parallel()
	r := rig{world.Oldest(t, "claude"), t}
	found := r.probe()
	if found.Version != oldestVersion || found.Commands || !strings.Contains(found.CommandsHint, "claude update") {
		t.Fatalf("got %+v", found)
	}
	first, request := r.answer(backends.Turn{Probe: found})
	if !offersOnlyReading(request) {
		t.Errorf("a consult was offered %q", request.Tools)
	}
	outside := t.TempDir()
	write := func(dir string) modelserver.Reply {
		return modelserver.Reply{Write: &modelserver.File{Path: filepath.Join(dir, "made"), Content: "x"}}
	}
	r.Model.Script(modelserver.Sequence(write(outside), write(filepath.Join(r.Repo, ".git")), write(r.Repo), modelserver.Reply{Text: "Done."}))
	reply, request := r.answer(backends.Turn{Probe: found, Write: true, Resume: first.Conversation})
	if r.Read("made") != "x" || slices.Contains(request.Tools, "Bash") || !strings.Contains(strings.Join(reply.Warnings, "\n"), "no shell") {
		t.Errorf("a worker was offered %q, with the warnings %q", request.Tools, reply.Warnings)
	}
	markers(outside).want(t, "the worker")
	if strays, _ := filepath.Glob(filepath.Join(r.Repo, ".git", "made")); len(strays) > 0 {
		t.Error("the worker wrote in .git")
	}
}
