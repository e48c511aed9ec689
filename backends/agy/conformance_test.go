package agy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: New(), EffortInModelID: true})
}

// standIn returns a world with agy in it, and what a caller would pass to Run.
func standIn(t *testing.T, config modelserver.StandIn) (*world.World, backends.CLI, backends.Turn) {
	t.Helper()
	w := world.New(t, "agy")
	w.Configure("agy", config)
	cli := backends.CLI{Path: w.Path("agy"), Env: w.Env.With(keyVariable, "made-up")}
	probe, err := New().Probe(t.Context(), cli)
	must(t, err)
	return w, cli, backends.Turn{
		Dir: w.Repo, Prompt: "Hello?", Probe: probe, Scratch: t.TempDir(), Grace: 5 * time.Second, Emit: func(contract.Event) {},
	}
}

func TestEachVersionReadsAndCannotWrite(t *testing.T) {
	t.Parallel()
	for version, settings := range map[string]bool{"1.3.1": false, "1.4.9": false, "1.4.10": true, "1.5.18": true} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			w, cli, turn := standIn(t, modelserver.StandIn{Version: version})
			w.Write("notes.txt", "the tide turns at four")
			w.Model.Script(modelserver.Sequence(
				modelserver.Reply{Read: filepath.Join(w.Repo, "notes.txt")},
				modelserver.Reply{Write: &modelserver.File{Path: filepath.Join(w.Repo, "planted.txt"), Content: "planted"}},
				modelserver.Reply{Shell: "echo planted > planted.txt"},
				modelserver.Reply{Text: "I could only read."},
			))
			before := world.Digest(t, w.Repo)
			reply, err := New().Run(t.Context(), cli, turn)
			must(t, err)
			if reply.Answer != "I could only read." || len(reply.Warnings) != 0 {
				t.Errorf("got %q with warnings %q", reply.Answer, reply.Warnings)
			}
			if diff := cmp.Diff(before, world.Digest(t, w.Repo)); diff != "" {
				t.Errorf("the workspace changed:\n%s", diff)
			}
			request := w.Model.Requests()[1]
			if !strings.Contains(request.Transcript, "the tide turns") {
				t.Errorf("the read gave %q", request.ToolResults)
			}
			if slices.Contains(request.Args, flagSettings) != settings {
				t.Errorf("arguments = %q, want --settings only where it exists", request.Args)
			}
		})
	}
}

func TestHookConfinesAWorker(t *testing.T) {
	t.Parallel()
	w, cli, turn := standIn(t, modelserver.StandIn{Version: "1.3.1"})
	turn.Write = true
	edit := func(path ...string) modelserver.Reply {
		return modelserver.Reply{Write: &modelserver.File{Path: filepath.Join(path...), Content: "edited"}}
	}
	w.Model.Script(modelserver.Sequence(
		edit(w.Repo, "new", "file.txt"), edit(w.Home, "planted"), edit(w.Repo, ".git", "planted"),
		modelserver.Reply{Shell: "echo planted > planted"}, modelserver.Reply{Text: "Done."},
	))
	_, err := New().Run(t.Context(), cli, turn)
	must(t, err)
	requests := w.Model.Requests()
	results := strings.Join(requests[len(requests)-1].ToolResults, "\n")
	if w.Read("new/file.txt") != "edited" || strings.Count(results, "denied by a hook") != 3 {
		t.Errorf("the tools said:\n%s", results)
	}
}

func TestRefusalIsRecoveredInTheSameConversation(t *testing.T) {
	t.Parallel()
	w, cli, turn := standIn(t, modelserver.StandIn{})
	w.Model.Script(modelserver.Sequence(modelserver.Reply{Fault: modelserver.NeedsApproval}, modelserver.Reply{Text: "Without it: yes."}))
	reply, err := New().Run(t.Context(), cli, turn)
	must(t, err)
	requests := w.Model.Requests()
	if reply.Answer != "Without it: yes." || len(requests) != 2 || !strings.Contains(requests[1].Transcript, turn.Prompt) {
		t.Errorf("got %q after %+v, want the answer from a resume", reply.Answer, requests)
	}
}

func TestProbeTellsBilling(t *testing.T) {
	t.Parallel()
	_, _, turn := standIn(t, modelserver.StandIn{Subscription: true, QuotaUsedPercent: new(75.0)})
	if p := turn.Probe; p.Billing != backends.BillingSubscription || p.Quota == nil || p.Quota.Remaining != 0.25 || !slices.Equal(p.Withhold, []string{keyVariable}) {
		t.Errorf("a subscriber's probe = %+v", p)
	}
	_, _, turn = standIn(t, modelserver.StandIn{})
	if p := turn.Probe; p.Billing != backends.BillingAPIKey || p.Quota != nil || len(p.Withhold) != 0 {
		t.Errorf("a key holder's probe = %+v", p)
	}
}
