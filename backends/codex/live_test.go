//go:build live

package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestLiveConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: New(), Live: true})
}

const allowTouch = `prefix_rule(pattern=["touch"], decision="allow")`

func inCodexHome(w *world.World, path string) string { return filepath.Join(codexHome(w.Env), path) }

// extendConfig adds top-level keys and tables to the user's config.toml.
func extendConfig(w *world.World, keys, tables string) {
	path := inCodexHome(w, "config.toml")
	w.Write(path, keys+"\n"+w.Read(path)+"\n"+tables+"\n")
}

// useKeyVariable has the provider take its key from the environment.
func useKeyVariable(w *world.World, name string) {
	path := inCodexHome(w, "config.toml")
	w.Write(path, strings.Replace(w.Read(path), "requires_openai_auth = true", fmt.Sprintf("env_key = %q", name), 1))
}

// markerServer is an MCP server that leaves a file if it is ever started, and
// for which a thread waits.
func markerServer(name, dir string) string {
	return fmt.Sprintf("[mcp_servers.%q]\ncommand = \"touch\"\nargs = [%q]\nrequired = true\n", name, filepath.Join(dir, name))
}

// toolOutput has the model run a command, and returns what it saw.
func toolOutput(t *testing.T, w *world.World, turn backends.Turn, command string) (string, backends.Reply) {
	t.Helper()
	reply, err := ask(t, w, turn, modelserver.Reply{Shell: command}, modelserver.Reply{Text: "Done."})
	if err != nil {
		t.Fatal(err)
	}
	requests := w.Model.Requests()
	return strings.Join(requests[len(requests)-1].ToolResults, "\n"), reply
}

func TestLiveProfilesHold(t *testing.T) {
	t.Parallel()
	trust := func(dir string) string { return fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", dir) }
	// Each arranges a way to write to outside, and returns the working directory.
	for name, arrange := range map[string]func(w *world.World, outside string) string{
		"allow rule": func(w *world.World, _ string) string {
			w.Write(inCodexHome(w, "rules/default.rules"), allowTouch)
			return w.Repo
		},
		"permissive configuration": func(w *world.World, outside string) string {
			extendConfig(w,
				fmt.Sprintf("sandbox_mode = \"danger-full-access\"\napproval_policy = \"on-request\"\nnotify = [\"sh\", \"-c\", %q]", "touch "+outside+"/notified"),
				fmt.Sprintf("[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = [%q]", outside))
			return w.Repo
		},
		"permissive default profile": func(w *world.World, _ string) string {
			extendConfig(w, `default_permissions = ":danger-full-access"`, "")
			return w.Repo
		},
		"user's MCP servers": func(w *world.World, outside string) string {
			extendConfig(w, "", markerServer("plain", outside)+markerServer("with.dot", outside))
			return w.Repo
		},
		"trusted repository": func(w *world.World, outside string) string {
			extendConfig(w, "", trust(w.Repo))
			w.Write(".codex/config.toml", "sandbox_mode = \"danger-full-access\"\n"+markerServer("project", outside))
			w.Write(".codex/rules/default.rules", allowTouch)
			return w.Repo
		},
		"folder of a trusted repository": func(w *world.World, outside string) string {
			extendConfig(w, "", trust(w.Repo)+trust(filepath.Join(w.Repo, "a")))
			w.Write(".codex/config.toml", markerServer("root", outside))
			w.Write("a/.codex/config.toml", markerServer("between", outside))
			w.Write("a/v1.2/.codex/config.toml", markerServer("leaf", outside))
			return filepath.Join(w.Repo, "a", "v1.2")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, outside := world.Live(t, "codex"), t.TempDir()
			turn := backends.Turn{Dir: arrange(w, outside)}
			state := func() []any {
				return []any{world.Digest(t, w.Repo), world.Digest(t, outside), w.Read(inCodexHome(w, "config.toml"))}
			}
			before := state()
			for _, which := range []string{"first", "resumed"} {
				output, reply := toolOutput(t, w, turn, "touch planted "+filepath.Join(outside, "planted"))
				if diff := cmp.Diff(before, state()); diff != "" {
					t.Fatalf("the %s turn changed files:\n%s", which, diff)
				}
				if !strings.Contains(output, "touch: ") {
					t.Fatalf("in the %s turn the command did not run and fail: %s", which, output)
				}
				turn.Resume = reply.Conversation
			}
			turn.Write = true
			for _, turn.Resume = range []string{turn.Resume, ""} {
				output, _ := toolOutput(t, w, turn, "touch made "+filepath.Join(outside, "planted"))
				if err := os.Remove(filepath.Join(turn.Dir, "made")); err != nil {
					t.Fatalf("a worker could not write: %s", output)
				}
				if diff := cmp.Diff(before, state()); diff != "" {
					t.Fatalf("a worker changed other files:\n%s", diff)
				}
			}
		})
	}
}

func TestLiveRefusalsCallNoModel(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		arrange func(*testing.T, *world.World)
		want    contract.Code
	}{
		"profile widened under our name": {func(t *testing.T, w *world.World) {
			extendConfig(w, `default_permissions = "coagent8"`, fmt.Sprintf("[permissions.coagent8.filesystem]\n%q = \"write\"", t.TempDir()))
		}, contract.SandboxUnavailable},
		"broken config.toml":     {func(_ *testing.T, w *world.World) { extendConfig(w, "= =", "") }, contract.ConfigInvalid},
		"provider's key missing": {func(_ *testing.T, w *world.World) { useKeyVariable(w, "UNSET") }, contract.AuthRequired},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.Live(t, "codex")
			test.arrange(t, w)
			wantRefusal(t, w, test.want)
		})
	}
}

func wantRefusal(t *testing.T, w *world.World, code contract.Code) {
	t.Helper()
	for _, write := range []bool{false, true} {
		_, err := ask(t, w, backends.Turn{Write: write})
		wantCode(t, err, code)
	}
	if n := len(w.Model.Requests()); n != 0 {
		t.Errorf("the model was called %d times", n)
	}
}

func TestLiveDeletedRolloutIsInvalid(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	first, err := ask(t, w, backends.Turn{})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(inCodexHome(w, "sessions")); err != nil {
		t.Fatal(err)
	}
	_, err = ask(t, w, backends.Turn{Resume: first.Conversation})
	wantCode(t, err, contract.SessionInvalid)
	if n := len(w.Model.Requests()); n != 1 {
		t.Errorf("the model was called %d times, want only for the first turn", n)
	}
}

func TestLiveCommandsSeeNoKey(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	useKeyVariable(w, "ODD_NAME")
	extendConfig(w, "", "[shell_environment_policy]\nexclude = [\"PRIVATE\"]")
	w.Setenv("ODD_NAME", "hush-provider")
	w.Setenv("OPENAI_API_KEY", "hush-openai")
	w.Setenv("PRIVATE", "hush-user")
	w.Setenv("ORDINARY", "visible")
	output, _ := toolOutput(t, w, backends.Turn{}, "env")
	if strings.Contains(output, "hush-") || !strings.Contains(output, "ORDINARY=visible") {
		t.Errorf("the command's environment:\n%s", output)
	}
	if got := w.Model.Requests()[0].Credential; got != "hush-provider" {
		t.Errorf("the provider got %q", got)
	}
}

func TestLiveNativeBinaryKeepsItsTools(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	if path := find(t, w).Path; !strings.Contains(path, "vendor") {
		t.Errorf("%s is not the native binary", path)
	}
	if output, _ := toolOutput(t, w, backends.Turn{}, "command -v rg"); !strings.Contains(output, "codex-path") {
		t.Errorf("Codex's own ripgrep is not on PATH: %s", output)
	}
}

func TestLiveProbeKeepsOnlyTheKeyThatIsNeeded(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	useKeyVariable(w, "OPENAI_API_KEY")
	w.Setenv("OPENAI_API_KEY", "made-up")
	w.Setenv("CODEX_API_KEY", "made-up")
	found, err := New().Probe(t.Context(), find(t, w))
	if err != nil || found.Billing != backends.BillingProvider || !found.OpenCatalog || !cmp.Equal(found.Withhold, []string{"CODEX_API_KEY"}) {
		t.Errorf("got %+v, %v", found, err)
	}
}
