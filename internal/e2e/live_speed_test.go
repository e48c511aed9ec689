//go:build live

package e2e

import (
	"testing"
	"time"

	"coagent8/fixtures/world"
)

func BenchmarkWarmConsult(b *testing.B) {
	for cli, bare := range map[string][]string{"codex": {"exec", "Hello?"}, "claude": {"-p", "Hello?"}} {
		b.Run(cli, func(b *testing.B) {
			w := world.Live(b, cli)
			host := w.MCP(world.MCPOptions{})
			host.Call("consult", `{"proposal":"Hello?"}`)
			var ours, theirs time.Duration
			for b.Loop() {
				began := time.Now()
				got := host.Call("consult", `{"proposal":"Hello?"}`)
				between := time.Now()
				if output := w.RunCLI(cli, bare...); got.IsError || output.Code != 0 {
					b.Fatal(got.Text, output.Stderr)
				}
				ours, theirs = ours+between.Sub(began), theirs+time.Since(between)
			}
			b.ReportMetric(float64(ours)/float64(theirs), "consult/bare")
		})
	}
}
