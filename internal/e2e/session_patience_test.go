package e2e

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/backends"
	"coagent8/backends/agy"
	"coagent8/backends/claude"
	"coagent8/backends/codex"
	"coagent8/execution"
	"coagent8/fixtures/world"
	"coagent8/mcp"
)

// The defaults are minutes long. So the waiting server runs in this process, on
// a fake clock, while a real one holds the session.
func TestMaxWaitDefaultsByHost(t *testing.T) {
	t.Parallel()
	const hostGivesUp = 310 * time.Second
	w := world.New(t, "codex")
	say(w, reply{Stall: never()})
	handle := startAsync(t, w.MCP(world.MCPOptions{}), "q")
	for _, c := range []struct {
		host    string
		maxWait *time.Duration
		want    time.Duration
	}{
		{"codex-mcp-client", nil, 280 * time.Second},
		{"antigravity-client", nil, 170 * time.Second},
		{"claude-code", nil, hostGivesUp},
		{"some-editor", nil, 50 * time.Second},
		{"some-editor", new(time.Duration(0)), hostGivesUp},
		{"codex-mcp-client", new(7 * time.Second), 7 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			host := serveInProcess(t, w, c.host, c.maxWait)
			ctx, stop := context.WithTimeout(t.Context(), hostGivesUp)
			defer stop()
			began := time.Now()
			got, err := host.CallTool(ctx, &sdk.CallToolParams{Name: "session", Arguments: args{"action": "result", "session_handle": handle}})
			equal(t, "the wait of "+c.host, time.Since(began).Round(time.Second), c.want)
			if c.want != hostGivesUp {
				must(t, err)
				contains(t, world.JSON(got.Content), handle+" (running)")
			}
		})
	}
}

func serveInProcess(t *testing.T, w *world.World, client string, maxWait *time.Duration) *sdk.ClientSession {
	t.Helper()
	engine := execution.New(execution.Options{Env: w.Env, Dir: w.Repo, Backends: []backends.Backend{codex.New(), claude.New(), agy.New()}})
	serverIn, hostOut := io.Pipe()
	hostIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- mcp.Serve(context.Background(), mcp.Options{Engine: engine, In: serverIn, Out: serverOut, MaxWait: maxWait})
	}()
	host, err := sdk.NewClient(&sdk.Implementation{Name: client, Version: "1"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: hostIn, Writer: hostOut}, nil)
	must(t, err)
	t.Cleanup(func() {
		_ = host.Close()
		<-served // It may complain of a reply that found the pipe closed.
	})
	return host
}

func TestMaxWaitFlag(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for value, code := range map[string]int{"90": 0, "1.5m": 0, "0": 0, "-1s": 2, "soon": 2} {
		exits(t, w.Run("mcp", "--max-wait="+value), code)
	}
}
