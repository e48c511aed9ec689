package skills

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/security"
)

func TestOnlyAPluginThatIsThereAndOnIsEnabled(t *testing.T) {
	const id, table = "coagent8@shop", "[plugins.\"coagent8@shop\"]\r\n"
	for _, c := range []struct{ client, settings, want string }{
		{"claude", `{"enabledPlugins":{"a@shop":["1"],"coagent8@shop":true}}`, id},
		{"claude", "\ufeff" + `{"enabledPlugins":{"coagent8@shop":true}}`, id},
		{"claude", `{"enabledPlugins":{"coagent8@shop":false}}`, ""},
		{"claude", `{"enabledPlugins":{"coagent8@absent":true}}`, ""},
		{"claude", `{"enabledPlugins":{"coagent8-extras@shop":true}}`, ""},
		{"claude", `{`, ""},
		{"codex", "\ufeff" + table + "enabled = true", id},
		{"codex", table, id},
		{"codex", table + "enabled = false", ""},
		{"codex", table + "mcp_servers.coagent8.enabled = false", ""},
		{"codex", "features.plugins = false\n" + table, ""},
		{"codex", table + "=", ""},
		{"agy", table, ""},
	} {
		home := t.TempDir()
		if err := os.MkdirAll(filepath.Join(home, "plugins", "cache", "shop", pluginName), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, file := range []string{"settings.json", "config.toml"} {
			if err := os.WriteFile(filepath.Join(home, file), []byte(c.settings), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := Plugin(security.Env{"CODEX_HOME=" + home, "CLAUDE_CONFIG_DIR=" + home}, c.client); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.client, c.settings, got, c.want)
		}
	}
}
