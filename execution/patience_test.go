package execution_test

import (
	"testing"
	"time"

	"coagent8/execution"
)

func TestPatienceGoesByTheClientsName(t *testing.T) {
	t.Parallel()
	engine := execution.New(execution.Options{})
	defer engine.Close()
	for client, want := range map[string]time.Duration{
		"opencode": 29 * time.Minute, "gemini-cli-mcp-client": 580 * time.Second,
		"qwen-cli-mcp-client-coagent8": 580 * time.Second, "qwen-cli-mcp-client-renamed": 580 * time.Second,
		"copilot-cli": 170 * time.Second, "opencode-like": 50 * time.Second, "": 50 * time.Second,
	} {
		if got := engine.HostPatience(client); got != want {
			t.Errorf("%q waits %v, want %v", client, got, want)
		}
	}
}
