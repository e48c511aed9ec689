//go:build live

package codex

import (
	"os/exec"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/fixtures/world"
)

// BenchmarkTurn reports a turn's time as a fraction of that of `codex exec`, on
// the same instant model. Allow rules make it slower, since they must be confined.
func BenchmarkTurn(b *testing.B) {
	b.Run("plain", func(b *testing.B) { compareWithExec(b, world.Live(b, "codex")) })
	b.Run("allow-rules", func(b *testing.B) {
		w := world.Live(b, "codex")
		w.Write(inCodexHome(w, "rules/default.rules"), allowTouch)
		compareWithExec(b, w)
	})
}

func compareWithExec(b *testing.B, w *world.World) {
	cli := find(b, w)
	timeOf := func(run func() error) time.Duration {
		began := time.Now()
		if err := run(); err != nil {
			b.Fatal(err)
		}
		return time.Since(began)
	}
	turn := func() error {
		_, err := New().Run(b.Context(), cli, backends.Turn{Dir: w.Repo, Prompt: "Hello?", Scratch: b.TempDir(), Grace: 3 * time.Second})
		return err
	}
	bare := func(path string) func() error {
		return func() error {
			command := exec.CommandContext(b.Context(), path, "exec", "--json", "Hello?")
			command.Dir, command.Env = w.Repo, w.Env
			return command.Run()
		}
	}
	timeOf(turn) // The first start creates Codex's databases.
	var ours, launcher, native time.Duration
	for b.Loop() {
		ours += timeOf(turn)
		launcher += timeOf(bare(w.Path("codex")))
		native += timeOf(bare(cli.Path))
	}
	b.ReportMetric(float64(ours)/float64(launcher), "turn/exec")
	b.ReportMetric(float64(ours)/float64(native), "turn/native-exec")
}
