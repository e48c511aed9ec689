package codex

import (
	"context"

	"coagent8/backends"
	"coagent8/internal/contract"
)

// The app-server takes no login from the environment. So a key that the user chose
// to pass is handed over as one, which this option keeps in memory: the stored login is
// neither read nor changed.
const loginInMemory = `cli_auth_credentials_store="ephemeral"`

type loginParams struct {
	Type string `json:"type"`
	Key  string `json:"apiKey"`
}

// chosenKey names the API key that passEnv has, or returns "".
func chosenKey(cli backends.CLI) string {
	for _, name := range apiKeys() {
		if cli.Passes(name) {
			return name
		}
	}
	return ""
}

// signIn must end before any request that depends on the login is sent.
func (c *client) signIn(ctx context.Context, cli backends.CLI) error {
	name := chosenKey(cli)
	if name == "" {
		return nil
	}
	asked := c.request("account/login/start", loginParams{Type: "apiKey", Key: cli.Env.Get(name)})
	if err := c.wait(ctx, asked); err != nil || asked.reply.Error == nil {
		return err
	}
	return contract.Errorf(contract.AuthRequired,
		"Codex would not sign in with %s. Take it out of backends.codex.passEnv to use its own login.%s", name, quote(asked.reply.Error.Message))
}
