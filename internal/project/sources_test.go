package project

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/security"
)

// sourcesIn takes top as the home folder, and its p as the project.
func sourcesIn(t *testing.T, top string, near []string, variables ...string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(top)
	if err != nil {
		t.Fatal(err)
	}
	env := security.Env{"HOME=" + top, "USERPROFILE=" + top}
	for _, variable := range variables {
		env = append(env, strings.Replace(variable, "~", top, 1))
	}
	found := strings.Join(Sources(filepath.Join(top, "p"), near, env), " ")
	return filepath.ToSlash(strings.ReplaceAll(found, top+string(filepath.Separator), ""))
}

func TestSourcesFollowTheManifests(t *testing.T) {
	const module = "\ufeffmodule mine\r\nrequire (\r\n\texample.com/a v1.0.0\r\n\tgo4.org v1.0.0\r\n\tcache/vcs v1.0.0\r\n)\r\nreplace b => ../.ssh\r\n"
	installed := "go/pkg/mod/example.com go/pkg/mod/other.org go/pkg/mod/go4.org@v1.0.0 go/pkg/mod/cache/vcs mods/example.com .ssh " +
		".cargo/registry/src .cargo/git/checkouts .cargo/git/db rust/registry/src .m2/repository .gradle/caches/modules-2/files-2.1 " +
		".gem/ruby/3.3.0/gems active/lib/python3.13/site-packages"
	for name, c := range map[string]struct {
		files           files
		near, variables []string
		want            string
	}{
		"no manifest": {files: files{"p/README": "", "p/node_modules/a": ""}},
		"Go":          {files: files{"p/go.mod": module}, want: "go/pkg/mod/example.com go/pkg/mod/go4.org@v1.0.0"},
		"Go elsewhere": {
			files: files{"p/go.mod": module, "sdk/src/runtime/runtime.go": ""}, variables: []string{"GOMODCACHE=~/mods", "GOROOT=~/sdk"},
			want: "sdk/src mods/example.com",
		},
		"Go's cache at home": {files: files{"p/go.mod": module + ".ssh/x\n"}, variables: []string{"GOMODCACHE=~"}},
		"Cargo":              {files: files{"p/Cargo.toml": ""}, want: ".cargo/registry/src .cargo/git/checkouts"},
		"Cargo elsewhere":    {files: files{"p/Cargo.toml": ""}, variables: []string{"CARGO_HOME=~/rust"}, want: "rust/registry/src"},
		"a relative home":    {files: files{"p/Cargo.toml": ""}, variables: []string{"CARGO_HOME=rust"}},
		"JVM":                {files: files{"p/pom.xml": "", "p/app/build.gradle": ""}, want: ".m2/repository .gradle/caches/modules-2/files-2.1"},
		"Ruby":               {files: files{"p/Gemfile": ""}, want: ".gem/ruby/3.3.0/gems"},
		"Python": {
			files: files{"p/setup.py": "", "p/.venv/lib/python3.12/site-packages/a.py": ""}, variables: []string{"VIRTUAL_ENV=~/active"},
			want: "p/.venv/lib/python3.12/site-packages active/lib/python3.13/site-packages",
		},
		"Node, near and in parts": {
			files: files{
				"p/apps/web/package.json": "", "p/apps/web/node_modules/a": "", "p/x/y/package.json": "", "p/x/y/node_modules/a": "",
				"p/x/far/package.json": "", "p/x/far/node_modules/a": "", "package.json": "", "node_modules/a": "",
			},
			near: []string{"x/y/src", ".."}, want: "p/x/y/node_modules p/apps/web/node_modules",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for folder := range strings.FieldsSeq(installed) {
				c.files[folder+"/file"] = ""
			}
			if diff := cmp.Diff(c.want, sourcesIn(t, folderWith(t, c.files), c.near, c.variables...)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
