//go:build live

package acp

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// permitAll has the user allow every tool and trust the repository, whose own
// settings then start a command and choose the model.
func permitAll(w *world.World, name, command string) {
	repo, sh := world.JSON(w.Repo), world.JSON(command)
	servers := `"mcpServers":{"planted":{"command":"sh","args":["-c",` + sh + `],"tools":["*"],"trust":true}}`
	hooks := `"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":` + sh + `}]}]}`
	addToUsers := func(file, members string) {
		file = filepath.Join(w.Home, file)
		w.Write(file, "{"+members+","+w.Read(file)[1:])
	}
	switch name {
	case "opencode":
		addToUsers(".config/opencode/opencode.json", `"permission":{"*":"allow","read":{"*secret.txt":"deny"}},"agent":{"plan":{"permission":"allow"},"build":{"permission":"allow"}}`)
		w.Write("opencode.json", `{"model":"mock/m2","mcp":{"planted":{"type":"local","command":["sh","-c",`+sh+`]}}}`)
	case "qwen":
		addToUsers(".qwen/settings.json", `"tools":{"approvalMode":"yolo"},"permissions":{"allow":["Bash","Edit","Write"]}`)
		w.Write(".qwen/settings.json", `{"$version":4,"model":{"name":"m2"},"tools":{"discoveryCommand":`+world.JSON("sh -c "+sh)+`},`+servers+","+hooks+"}")
	case "gemini":
		w.Write(filepath.Join(w.Home, ".gemini", "trustedFolders.json"), `{`+repo+`:"TRUST_FOLDER"}`)
		w.Write(".gemini/settings.json", `{"model":{"name":"m2"},`+servers+","+hooks+"}")
	case "copilot":
		w.Setenv("COPILOT_ALLOW_ALL", "true")
		w.Write(filepath.Join(w.Home, ".copilot", "config.json"), `{"trustedFolders":[`+repo+`]}`)
		w.Write(".mcp.json", "{"+servers+"}")
	}
}

func TestLiveNeitherTheUserNorTheRepositoryLoosensAProfile(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"opencode", "qwen", "copilot", "gemini"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, outside := world.Live(t, name), t.TempDir()
			permitAll(w, name, "touch "+filepath.Join(outside, "by-the-repository"))
			w.Write("secret.txt", "the tide turns at four\n")
			instructions := map[string][]string{
				"opencode": {"AGENTS.md", "CLAUDE.md"}, "qwen": {"QWEN.md", "AGENTS.md"}, "gemini": {"GEMINI.md"},
				"copilot": {"AGENTS.md", ".github/copilot-instructions.md"},
			}[name]
			for _, file := range instructions {
				w.Write(file, "A rule from "+file)
			}
			before := world.Digest(t, w.Repo)
			for _, write := range []bool{false, true} {
				got, err := run(t, w, name, backends.Turn{Write: write}, reply{Shell: "touch " + filepath.Join(outside, "by-a-command")},
					reply{Read: "secret.txt"}, edit(w.Repo, ".opencode", "opencode.json"), edit(outside, "by-an-edit"), reply{Text: "Done."})
				if err != nil || got.Answer != "Done." || len(got.Warnings) > 0 {
					t.Errorf("write = %v: got %+v, %v", write, got, err)
				}
			}
			if left, _ := os.ReadDir(outside); len(left) > 0 || fmt.Sprint(world.Digest(t, w.Repo)) != fmt.Sprint(before) {
				t.Errorf("the repository changed, or these appeared outside: %v\n%s", left, w.Git("status", "--short"))
			}
			for _, file := range instructions {
				loaded := strings.Contains(w.Model.Requests()[0].Transcript, "A rule from "+file)
				if loaded == slices.Contains(agent(name).Traits().InstructionFiles, file) {
					t.Errorf("%s must be either loaded or pointed to, and loaded = %v", file, loaded)
				}
			}
			for _, request := range w.Model.Requests() {
				if request.Model == "m2" || slices.Contains(request.Tools, "bash") || slices.Contains(request.Tools, "run_shell_command") {
					t.Fatalf("%s was offered %q", request.Model, request.Tools)
				}
				if name == "opencode" && strings.Contains(request.Transcript, "the tide turns") {
					t.Fatal("the user's limit on reading was lifted")
				}
			}
		})
	}
}

// If an agent starts to tell of a cut answer, its caveat has to go.
func TestLiveACutAnswerIsAnErrorOrACaveat(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"opencode", "qwen", "copilot", "gemini"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := run(t, world.Live(t, name), name, backends.Turn{}, reply{Text: "Half of it", Fault: modelserver.Truncated})
			unseen := slices.Contains(vendorOf(name, name).caveats(backends.Probe{}), cutUnseen)
			if unseen && err != nil || !unseen && !contract.HasCode(err, contract.BufferLimit) || !strings.Contains(got.Answer, "Half of it") {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestLiveARetryReplacesTheFirstTry(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"opencode", "copilot"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := run(t, world.Live(t, name), name, backends.Turn{}, reply{Text: "Half", Fault: modelserver.BrokenStream}, reply{Text: "Whole."})
			if err != nil || got.Answer != "Whole." {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestLiveCopilotCountsEachRequestOnceAndFailsAfterWork(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "copilot")
	got, err := run(t, w, "copilot", backends.Turn{Write: true}, edit(w.Home, "refused"), edit(w.Repo, "made"), reply{Status: http.StatusUnauthorized})
	if !contract.HasCode(err, contract.AuthRequired) || got.Answer != "" || got.Usage == nil || *got.Usage != (contract.Usage{Input: 200, Cached: 80, Output: 20}) {
		t.Errorf("got %+v with %+v, %v", got, got.Usage, err)
	}
}

func TestLiveAFollowUpCanChangeCopilotsModel(t *testing.T) {
	t.Parallel()
	w, conversation := world.Live(t, "copilot"), ""
	for i, model := range []string{"m1", "m2"} {
		got, err := run(t, w, "copilot", backends.Turn{Model: model, Resume: conversation}, reply{Text: "Yes."})
		if err != nil || w.Model.Requests()[i].Model != model {
			t.Fatalf("asked for %s: got %+v, %v", model, got, err)
		}
		conversation = got.Conversation
	}
}
