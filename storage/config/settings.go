package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"coagent8/security"
)

// Setting is one value in force.
type Setting struct {
	// Key is the dotted path, as in "governance.askAbovePrice".
	Key string `json:"key"`
	// Value is JSON, with credentials redacted; "null" means not set.
	Value string `json:"value"`
	// FromFile is false for a default.
	FromFile bool `json:"fromFile"`
}

// Settings lists every setting in a fixed order. Of the backends' settings it
// lists those that the file sets.
func (c *Config) Settings() []Setting {
	var settings []Setting
	add := func(key string, value any) {
		if c.inFile[key] || !strings.HasPrefix(key, "backends.") {
			settings = append(settings, Setting{Key: key, Value: display(value), FromFile: c.inFile[key]})
		}
	}
	add("defaultBackend", c.DefaultBackend)
	add("routing.strategy", c.Routing.Strategy)
	add("routing.allowedBackends", c.Routing.AllowedBackends)
	add("routing.failover", c.Routing.Failover)
	for _, id := range slices.Sorted(maps.Keys(c.Backends)) {
		backend, prefix := c.Backends[id], "backends."+id+"."
		add(prefix+"executable", backend.Executable)
		add(prefix+"defaultModel", backend.DefaultModel)
		add(prefix+"defaultEffort", backend.DefaultEffort)
		add(prefix+"passEnv", backend.PassEnv)
		add(prefix+"acp", backend.ACP)
		if backend.Skills != nil {
			add(prefix+"skills.installed", backend.Skills.Installed)
			add(prefix+"skills.disabled", backend.Skills.Disabled)
		}
	}
	add("governance.askAbovePrice", c.Governance.AskAbovePrice)
	add("governance.priceMultiplier", c.Governance.PriceMultiplier)
	add("governance.askForDefault", c.Governance.AskForDefault)
	add("governance.dailyLimitUsd", c.Governance.DailyLimitUSD)
	add("governance.models.allow", c.Governance.Models.Allow)
	add("governance.models.ask", c.Governance.Models.Ask)
	add("governance.models.deny", c.Governance.Models.Deny)
	add("allowedChecks", c.AllowedChecks)
	add("checks.writable", c.Checks.Writable)
	add("checks.passEnv", c.Checks.PassEnv)
	add("checks.baseline", c.Checks.Baseline)
	add("checks.fence", c.Checks.Fence)
	add("checkouts.carry", c.Checkouts.Carry)
	add("checkouts.maxGiB", c.Checkouts.MaxGiB)
	add("limits.memoryMiB", c.Limits.MemoryMiB)
	add("limits.toolCalls", c.Limits.ToolCalls)
	add("limits.repeats", c.Limits.Repeats)
	add("scripts.mode", c.Scripts.Mode)
	add("readable", c.Readable)
	add("issueUrl", c.IssueURL)
	return settings
}

func display(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if value == "" || encoder.Encode(value) != nil {
		return "null"
	}
	return security.Clean(strings.TrimSpace(text.String()))
}
