//go:build !windows

package execution_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"coagent8/backends"
	"coagent8/execution"
	"coagent8/fixtures/world"
	"coagent8/security"
)

const readyAnswer = `{"coverage":"COMPLETE","verdict":"READY","summary":"It is sound.","findings":[]}`

// agent is a backend with no CLI. The real ones are in the folder backends.
type agent func(context.Context, backends.Turn) (string, error)

func (agent) Traits() backends.Traits {
	none := func(security.Env) []string { return nil }
	self, _ := os.Executable() // It is found, and never started.
	return backends.Traits{ID: "codex", Title: "Codex", Enforced: true, Command: self, Variables: none, ConfigFiles: none}
}

func (agent) Probe(context.Context, backends.CLI) (backends.Probe, error) {
	return backends.Probe{SignedIn: true, DefaultModel: "gpt-6-luna"}, nil
}

func (a agent) Run(ctx context.Context, _ backends.CLI, turn backends.Turn) (backends.Reply, error) {
	answer, err := a(ctx, turn)
	return backends.Reply{Answer: answer, Conversation: "the only one"}, err
}

// greeter adds a file as a worker, and approves as a reviewer.
func greeter(_ context.Context, turn backends.Turn) (string, error) {
	if !turn.Write {
		return readyAnswer, nil
	}
	return "Done.", os.WriteFile(filepath.Join(turn.Dir, "hello.txt"), []byte("Hello\n"), 0o600)
}

func newEngine(t world.T, w *world.World, backend agent) *execution.Engine {
	engine := execution.New(execution.Options{Env: w.Env, Dir: w.Repo, Backends: []backends.Backend{backend}})
	t.Cleanup(engine.Close)
	return engine
}

// A task is delegated in a throwaway repository, and its patch is read and applied.
func ExampleEngine() {
	world.Outside(func(t world.T) {
		w := world.New(t)
		engine := newEngine(t, w, greeter)
		ctx, caller := context.Background(), execution.Caller{}

		delegated := engine.Delegate(ctx, caller, execution.DelegateRequest{Task: "Add a greeting."})
		fmt.Println(delegated.Outcome, delegated.Changed, delegated.Err())

		session := execution.SessionRequest{Handle: delegated.Handle}
		fmt.Println(engine.DiffStat(ctx, caller, session).Answer)
		fmt.Println(engine.Apply(ctx, caller, execution.ApplyRequest{SessionRequest: session}).Answer)
		fmt.Print(w.Read("hello.txt"))
	})
	// Output:
	// passed [A hello.txt] <nil>
	// A hello.txt  +1 -0
	// 1 file changed, +1 -0
	// The patch is applied to the work tree. Nothing is staged or committed.
	// Hello
}
