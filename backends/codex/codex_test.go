package codex

import (
	"context"
	"slices"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: New()})
}

func find(t testing.TB, w *world.World) backends.CLI {
	t.Helper()
	cli, err := backends.Find(backends.FindOptions{Traits: New().Traits(), Env: w.Env})
	if err != nil {
		t.Fatal(err)
	}
	cli.Env = w.Env
	return cli
}

// ask runs a turn in which the model gives these replies.
func ask(t *testing.T, w *world.World, turn backends.Turn, replies ...modelserver.Reply) (backends.Reply, error) {
	t.Helper()
	if len(replies) > 0 {
		w.Model.Script(modelserver.Sequence(replies...))
	}
	if turn.Dir == "" {
		turn.Dir = w.Repo
	}
	turn.Prompt, turn.Scratch, turn.Grace = "Hello?", t.TempDir(), 3*time.Second
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	defer cancel()
	return New().Run(ctx, find(t, w), turn)
}

func wantCode(t *testing.T, err error, code contract.Code) {
	t.Helper()
	if !contract.HasCode(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func TestApprovalRequestIsDeclined(t *testing.T) {
	t.Parallel()
	reply, err := ask(t, world.New(t, "codex"), backends.Turn{}, modelserver.Reply{Text: "Done.", Fault: modelserver.NeedsApproval})
	if err != nil || reply.Answer != "Done." {
		t.Errorf("got %q, %v", reply.Answer, err)
	}
}

func TestSandboxThatFailsDuringTheTurnIsReported(t *testing.T) {
	t.Parallel()
	_, err := ask(t, world.New(t, "codex"), backends.Turn{}, modelserver.Reply{Text: "A guess.", Fault: modelserver.SandboxBroken})
	wantCode(t, err, contract.SandboxUnavailable)
}

func TestOldVersionIsRefused(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Configure("codex", modelserver.StandIn{Version: "0.99.0"})
	_, err := New().Probe(t.Context(), find(t, w))
	wantCode(t, err, contract.CLIUnsupported)
	_, err = ask(t, w, backends.Turn{})
	wantCode(t, err, contract.CLIUnsupported)
}

func TestSubscriberIsNotBilledByAnInheritedKey(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Setenv("OPENAI_API_KEY", "made-up")
	w.Configure("codex", modelserver.StandIn{Subscription: true, QuotaUsedPercent: new(75.0), DefaultModel: "chosen"})
	found, err := New().Probe(t.Context(), find(t, w))
	if err != nil || found.Billing != backends.BillingSubscription || !slices.Contains(found.Withhold, "OPENAI_API_KEY") || found.DefaultModel != "chosen" {
		t.Fatalf("got %+v, %v", found, err)
	}
	if found.Quota == nil || found.Quota.Remaining != 0.25 {
		t.Errorf("quota = %+v", found.Quota)
	}
}
