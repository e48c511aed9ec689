package setup

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBinariesThatWillVanishAreKnown(t *testing.T) {
	const binary = "coagent8-linux-x64/coagent8"
	for name, c := range map[string]struct {
		path, beside string
		managed      bool
	}{
		"npx":                    {path: ".npm/_npx/0a1b/node_modules/" + binary, managed: true},
		"pnpm dlx":               {path: ".cache/pnpm/dlx/0a1b/19/node_modules/.pnpm/coagent8-linux-x64@1.0.0/node_modules/" + binary, managed: true},
		"pnpm global":            {path: "pnpm/global/5/.pnpm/coagent8-linux-x64@1.0.0/node_modules/" + binary, managed: true},
		"bunx":                   {path: "bunx-0-coagent8@latest/node_modules/" + binary, managed: true},
		"bun's cache":            {path: ".bun/install/cache/coagent8-linux-x64@1.0.0/coagent8", managed: true},
		"yarn dlx":               {path: "xfs-0a/dlx-7/.yarn/unplugged/coagent8-linux-x64-npm-1.0.0-0a/node_modules/" + binary, managed: true},
		"a project":              {path: "app/node_modules/" + binary, managed: true},
		"a project that nests":   {path: "lib/node_modules/coagent8/node_modules/" + binary, beside: "lib/package.json", managed: true},
		"an extension":           {path: ".vscode/extensions/someone.coagent8-1.0.0-linux-x64/bin/coagent8", managed: true},
		"a bundle":               {path: "Extensions/coagent8/server/coagent8", beside: "Extensions/coagent8/manifest.json", managed: true},
		"go run":                 {path: "go-build12/b001/exe/coagent8", managed: true},
		"npm global":             {path: "lib/node_modules/coagent8/node_modules/" + binary},
		"npm global on Windows":  {path: "AppData/Roaming/npm/node_modules/coagent8/node_modules/coagent8-win32-x64/coagent8.exe"},
		"go install":             {path: "go/bin/coagent8"},
		"a folder called server": {path: "server/coagent8"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if c.beside != "" {
				file := filepath.Join(root, c.beside)
				if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if got := isManaged(filepath.Join(root, c.path)); got != c.managed {
				t.Errorf("isManaged(%s) = %t", c.path, got)
			}
		})
	}
}
