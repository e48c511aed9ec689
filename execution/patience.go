package execution

import (
	"strings"
	"time"
)

// unknownHostPatience is under the 60 s that the MCP SDKs allow by default.
const unknownHostPatience = 50 * time.Second

// HostPatience is the Caller.MaxWait that suits an MCP client with its default
// settings.
func (e *Engine) HostPatience(client string) time.Duration {
	switch {
	case client == "opencode":
		return 29 * time.Minute // Progress renews its limit.
	case client == "gemini-cli-mcp-client", strings.HasPrefix(client, "qwen-cli-mcp-client"): // Qwen Code adds the entry's name.
		return 580 * time.Second
	case client == "copilot-cli":
		return 170 * time.Second
	}
	if patience, known := e.hostPatience[client]; known {
		return patience
	}
	return unknownHostPatience
}
