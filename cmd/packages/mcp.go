package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

const serverSchema = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"

type bundleManifest struct {
	Format      string `json:"manifest_version"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	License     string `json:"license"`
	Repository  link   `json:"repository"`
	Author      struct {
		Name string `json:"name"`
	} `json:"author"`
	Server struct {
		Type   string `json:"type"`
		Entry  string `json:"entry_point"`
		Config struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		} `json:"mcp_config"`
	} `json:"server"`
	Compatibility struct {
		Platforms []string `json:"platforms"`
	} `json:"compatibility"`
}

// server is an entry of the MCP Registry.
type server struct {
	Schema      string `json:"$schema"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
	Repository  struct {
		URL    string `json:"url"`
		Source string `json:"source"`
	} `json:"repository"`
	Packages []serverPackage `json:"packages"`
}

type serverPackage struct {
	Registry   string  `json:"registryType"`
	Identifier string  `json:"identifier"`
	Version    string  `json:"version,omitempty"`
	SHA256     string  `json:"fileSha256,omitempty"`
	Transport  typed   `json:"transport"`
	Arguments  []typed `json:"packageArguments,omitempty"`
}

type typed struct {
	Type  string `json:"type"`
	Value string `json:"value,omitempty"`
}

func (r release) serverName() string { return "io.github." + r.repository }

// writeBundles writes a bundle for each target, since a manifest cannot name a
// processor, and server.json, which holds their checksums.
func (r release) writeBundles(targets []target) error {
	stdio := typed{Type: "stdio"}
	entry := server{Schema: serverSchema, Name: r.serverName(), Description: description, Version: r.version}
	entry.Repository.URL, entry.Repository.Source = r.url(), "github"
	entry.Packages = []serverPackage{{Registry: "npm", Identifier: name, Version: r.version, Transport: stdio, Arguments: []typed{{"positional", "mcp"}}}}
	for _, t := range targets {
		packed, err := r.bundle(t)
		if err != nil {
			return err
		}
		bundle := fmt.Sprintf("%s-%s-%s.mcpb", name, t.id(), r.version)
		if err := os.WriteFile(filepath.Join(r.out, bundle), packed, 0o644); err != nil {
			return err
		}
		entry.Packages = append(entry.Packages, serverPackage{
			Registry: "mcpb", Identifier: r.url() + "/releases/download/v" + r.version + "/" + bundle,
			SHA256: fmt.Sprintf("%x", sha256.Sum256(packed)), Transport: stdio,
		})
	}
	content, err := file{document: entry}.content()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.out, "server.json"), content, 0o644)
}

func (r release) bundle(t target) ([]byte, error) {
	manifest := bundleManifest{Format: "0.3", Name: name, Version: r.version, Description: description, License: license, Repository: link{"git", r.url()}}
	manifest.Author.Name = "The coagent8 authors"
	manifest.Server.Type, manifest.Server.Entry = "binary", "server/"+t.program()
	manifest.Server.Config.Command, manifest.Server.Config.Args = "${__dirname}/"+manifest.Server.Entry, []string{"mcp"}
	manifest.Compatibility.Platforms = []string{t.system}
	return zipped(r.withLicences(file{name: "manifest.json", document: manifest}, file{name: manifest.Server.Entry, from: t.binary, executable: true}))
}
