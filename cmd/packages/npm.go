package main

import (
	"os"
	"path/filepath"
)

type npmManifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	License     string `json:"license"`
	Repository  link   `json:"repository"`

	MCPName  string            `json:"mcpName,omitempty"`
	Bin      map[string]string `json:"bin,omitempty"`
	Engines  map[string]string `json:"engines,omitempty"`
	Optional map[string]string `json:"optionalDependencies,omitempty"`

	OS  []string `json:"os,omitempty"`
	CPU []string `json:"cpu,omitempty"`
	// Unplugged keeps Yarn from leaving the binary inside a zip.
	Unplugged bool `json:"preferUnplugged,omitempty"`
}

type link struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

// writeNPM writes a package for each binary, and the launcher's, which depends on them.
func (r release) writeNPM(targets []target) error {
	shared := npmManifest{Name: name, Version: r.version, Description: description, License: license, Repository: link{"git", "git+" + r.url() + ".git"}}
	launcher := shared
	launcher.MCPName = r.serverName()
	launcher.Bin = map[string]string{name: "coagent8.js", name + "-mcp": "coagent8-mcp.js"}
	launcher.Engines = map[string]string{"node": ">=20"}
	launcher.Optional = map[string]string{}
	for _, t := range targets {
		manifest := shared
		manifest.Name, manifest.Description = name+"-"+t.id(), "The coagent8 binary for "+t.id()+". Install the package coagent8 instead."
		manifest.OS, manifest.CPU, manifest.Unplugged = []string{t.system}, []string{t.cpu}, true
		if err := r.writeTarball(manifest, file{name: t.program(), from: t.binary, executable: true}); err != nil {
			return err
		}
		launcher.Optional[manifest.Name] = r.version
	}
	own := func(name string, executable bool) file {
		return file{name: name, from: filepath.Join(r.source, "cmd", "npm", name), executable: executable}
	}
	return r.writeTarball(launcher, own("coagent8.js", true), own("coagent8-mcp.js", true), own("launch.js", false), own("README.md", false))
}

func (r release) writeTarball(manifest npmManifest, files ...file) error {
	packed, err := tarball(r.withLicences(append(files, file{name: "package.json", document: manifest})...))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.out, manifest.Name+"-"+r.version+".tgz"), packed, 0o644)
}
