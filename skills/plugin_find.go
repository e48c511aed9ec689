package skills

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"coagent8/internal/jsonc"
	"coagent8/security"
	"coagent8/storage"
)

const (
	pluginName       = "coagent8"
	maxSettingsBytes = 16 << 20
)

// PluginVariable names the host, for a server that the plugin starts in a host which
// would otherwise offer the tools twice.
const PluginVariable = "COAGENT8_PLUGIN"

// Plugin returns the id of coagent8's plugin, as coagent8@MARKETPLACE, if the client
// has it installed and on. Settings that cannot be read enable nothing.
func Plugin(env security.Env, client string) string {
	home := Home(env, client)
	var switches map[string]bool
	switch client {
	case "claude":
		switches = claudeSwitches(readSettings(home, "settings.json"))
	case "codex":
		switches = codexSwitches(readSettings(home, "config.toml"))
	}
	for _, id := range slices.Sorted(maps.Keys(switches)) {
		if marketplace, ours := strings.CutPrefix(id, pluginName+"@"); ours && switches[id] {
			// Settings that were copied from another machine name plugins that are not here.
			if _, err := os.Stat(filepath.Join(home, "plugins", "cache", marketplace, pluginName)); err == nil {
				return id
			}
		}
	}
	return ""
}

func readSettings(home, file string) []byte {
	data, _ := storage.Read(filepath.Join(home, file), maxSettingsBytes)
	return data
}

func claudeSwitches(settings []byte) (switches map[string]bool) {
	if document, err := jsonc.Parse(settings); err == nil {
		_ = json.Unmarshal(document.Get("enabledPlugins"), &switches) // Another plugin's odd value leaves the rest.
	}
	return switches
}

func codexSwitches(settings []byte) map[string]bool {
	var config struct {
		Features struct{ Plugins *bool }
		Plugins  map[string]struct {
			Enabled *bool
			Servers map[string]struct{ Enabled *bool } `toml:"mcp_servers"`
		}
	}
	if toml.Unmarshal(bytes.TrimPrefix(settings, []byte("\ufeff")), &config) != nil {
		return nil
	}
	on := func(value *bool) bool { return value == nil || *value }
	switches := map[string]bool{}
	for id, plugin := range config.Plugins {
		switches[id] = on(config.Features.Plugins) && on(plugin.Enabled) && on(plugin.Servers[pluginName].Enabled)
	}
	return switches
}
