package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"coagent8/skills"
)

const (
	name           = "coagent8"
	folder         = "cmd/plugin/" + name
	claudeManifest = folder + "/.claude-plugin/plugin.json"
	description    = "Consult, get a review from, or delegate to another coding agent. Needs the coagent8 command on PATH."
	// holder is as LICENSE has it.
	holder = "The coagent8 authors"
)

// installSkill is how a missing binary is explained: a skill needs no shell, so it loads on every system.
// Codex shows its model only the name, so that must say when to read it.
//
//go:embed install.md
var installSkill []byte

// server has the keys of setup's entries that hold on any machine. It has no cwd,
// which Codex would take from the plugin's folder, and we for the workspace.
type server struct {
	Command        string   `json:"command"`
	Args           []string `json:"args"`
	Timeout        int64    `json:"timeout,omitempty"`
	AlwaysLoad     bool     `json:"alwaysLoad,omitempty"`
	ToolTimeoutSec int      `json:"tool_timeout_sec,omitempty" toml:"tool_timeout_sec"`
	OmitToolsFrom  []string `json:"omit_tools_from,omitempty"  toml:"omit_tools_from"`
	Tools          map[string]struct {
		Mode string `json:"approval_mode" toml:"approval_mode"`
	} `json:"tools,omitempty"`
	// Env is not setup's, which holds its seal.
	Env     map[string]string `json:"env,omitempty" toml:"-"`
	EnvVars []string          `json:"env_vars,omitempty" toml:"env_vars"`
}

type servers struct {
	Servers map[string]*server `json:"mcpServers" toml:"mcp_servers"`
}

type person struct {
	Name string `json:"name"`
}

type manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Author      person `json:"author"`
	License     string `json:"license"`
	Skills      string `json:"skills,omitempty"`
	// Servers is the servers themselves, or the path of their file.
	Servers any `json:"mcpServers"`
}

const claudeMarketplace = `{
  "name": "` + name + `",
  "owner": {"name": "` + holder + `"},
  "description": "` + description + `",
  "plugins": [{"name": "` + name + `", "source": "./` + folder + `", "description": "` + description + `"}]
}
`

const codexMarketplace = `{
  "name": "` + name + `",
  "interface": {"displayName": "` + name + `"},
  "plugins": [{
    "name": "` + name + `",
    "source": {"source": "local", "path": "./` + folder + `"},
    "policy": {"installation": "AVAILABLE", "authentication": "ON_INSTALL"},
    "category": "Productivity"
  }]
}
`

// generate returns each file by its path from the top of the repository.
func generate(ctx context.Context, binary, home, version string) (map[string][]byte, error) {
	if err := execute(ctx, binary, []string{"HOME=" + home, "USERPROFILE=" + home}, "setup", "--clients=codex,claude"); err != nil {
		return nil, err
	}
	var claude, codex servers
	err := errors.Join(
		decode(filepath.Join(home, ".claude.json"), json.Unmarshal, &claude),
		decode(filepath.Join(home, ".codex", "config.toml"), toml.Unmarshal, &codex))
	if err != nil {
		return nil, err
	}
	claude.Servers[name].Command, codex.Servers[name].Command = name, name
	claude.Servers[name].Env = map[string]string{skills.PluginVariable: "claude"}

	forClaude := manifest{Name: name, Version: version, Description: description, Author: person{holder}, License: "MIT", Servers: claude.Servers}
	forCodex := forClaude
	forCodex.Skills, forCodex.Servers = "./skills/", "./codex.mcp.json"
	files := map[string][]byte{
		".claude-plugin/marketplace.json":                                 []byte(claudeMarketplace),
		".agents/plugins/marketplace.json":                                []byte(codexMarketplace),
		claudeManifest:                                                    indented(forClaude),
		folder + "/.codex-plugin/plugin.json":                             indented(forCodex),
		folder + "/codex.mcp.json":                                        indented(codex),
		folder + "/skills/coagent8-install-if-tools-are-missing/SKILL.md": installSkill,
	}
	for _, skill := range skills.Names() {
		if files[folder+"/skills/"+skill+"/SKILL.md"], err = os.ReadFile(filepath.Join(home, ".claude", "skills", skill, "SKILL.md")); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func indented(value any) []byte {
	data, _ := json.MarshalIndent(value, "", "  ") // The types have nothing that can fail.
	return append(data, '\n')
}
