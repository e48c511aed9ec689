package main

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sample(t *testing.T) release {
	t.Helper()
	return release{version: "1.2.3", repository: "OWNER/coagent8", source: "../..", notices: "main.go", out: t.TempDir()}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	for arguments, want := range map[string]string{
		"":                      "give -version",
		"windows-amd64=main.go": "is not a target",
		"linux-x64":             "is not a target",
		"linux-x64=absent":      "absent",
	} {
		if err := sample(t).build(strings.Fields(arguments)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", arguments, err, want)
		}
	}
}

func TestBundlesStartTheirOwnBinary(t *testing.T) {
	for id, program := range map[string]string{"darwin-arm64": "server/coagent8", "win32-x64": "server/coagent8.exe"} {
		r := sample(t)
		if err := r.build([]string{id + "=main.go"}); err != nil {
			t.Fatal(err)
		}
		packed, err := os.ReadFile(filepath.Join(r.out, "coagent8-"+id+"-1.2.3.mcpb"))
		if err != nil {
			t.Fatal(err)
		}
		bundle, err := zip.NewReader(strings.NewReader(string(packed)), int64(len(packed)))
		if err != nil {
			t.Fatal(err)
		}
		if info, err := fs.Stat(bundle, program); err != nil || info.Mode().Perm() != 0o755 {
			t.Errorf("%s has no executable %s: %v", id, program, err)
		}
		if manifest, _ := fs.ReadFile(bundle, "manifest.json"); !strings.Contains(string(manifest), `"${__dirname}/`+program+`"`) {
			t.Errorf("%s does not start %s:\n%s", id, program, manifest)
		}
	}
}
