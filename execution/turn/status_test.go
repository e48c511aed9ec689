package turn

import (
	"context"
	"testing"

	"coagent8/backends"
	"coagent8/security"
)

func TestOnlyItsExactNameChoosesAKeyOverASubscription(t *testing.T) {
	const key = "OPENAI_API_KEY"
	type choice struct {
		passEnv string
		chosen  bool
	}
	forCases(t, map[string]choice{"the name": {key, true}, "a prefix": {"OPENAI_*", false}}, func(t *testing.T, c choice) {
		r := newRig(t, `"backends":{"codex":{"passEnv":["`+c.passEnv+`"]}}`)
		r.Runner.env = security.Env{key + "=made-up", "OPENAI_OTHER_TOKEN=made-up"}
		r.codex.probe.Withhold = []string{key}
		r.codex.run = func(_ context.Context, cli backends.CLI, _ backends.Turn) (backends.Reply, error) {
			if cli.Passes(key) != c.chosen || (cli.Env.Get(key) != "") != c.chosen || !c.chosen && cli.Env.Get("OPENAI_OTHER_TOKEN") == "" {
				t.Errorf("it got %q, and %q by name", cli.Env, cli.Passed)
			}
			return backends.Reply{Answer: "ok"}, nil
		}
		must(t, r.run(Want{Backend: "codex"}, Input{}).Err())
	})
}
