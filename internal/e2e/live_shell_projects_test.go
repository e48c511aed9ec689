//go:build live && !windows

package e2e

import (
	"strings"
)

// A shellProject has one function, add, and a test that says "add gave N" unless 2 and 3 make 5.
// In check and env, $REPO is the user's folder, and $HOME and $PATH are theirs.
type shellProject struct {
	files  map[string]string
	source string // the file that holds rightSum
	// install is what the user ran once, after cloning.
	install string
	env     map[string]string
	check   string
	prepare string
	// kept are folders beside the repository that must not change either.
	kept []string
}

const (
	rightSum    = "a + b"
	wrongSum    = "a - b"
	wrongAnswer = "add gave -1"
)

func shellProjects() map[string]shellProject {
	linked, byPath, sharedTarget := npmWorkspace(), makeProject(), cargoProject()
	linked.prepare = `ln -s "$COAGENT8_WORKSPACE/node_modules" node_modules`
	linked.files[".coagent8.json"] = project(linked.prepare)
	byPath.check = "cd $REPO && " + byPath.check
	sharedTarget.env, sharedTarget.kept = map[string]string{"CARGO_TARGET_DIR": "$HOME/target"}, []string{"../home/target"}
	activeUv := uvProject()
	activeUv.env = activated("$REPO/.venv")
	return map[string]shellProject{
		"go-sibling":            goProject(),
		"npm":                   npmWorkspace(),
		"npm-linked-by-prepare": linked,
		"pnpm":                  pnpmWorkspace(),
		"venv-pth":              pipProject("$REPO/.venv", byPthFile),
		"venv-finder":           pipProject("$REPO/.venv", byFinder),
		"outside-pth":           pipProject("$HOME/envs/calc", byPthFile),
		"outside-finder":        pipProject("$HOME/envs/calc", byFinder),
		"uv":                    uvProject(),
		"uv-active":             activeUv,
		"pytest-socket":         socketProject(),
		"cargo":                 cargoProject(),
		"cargo-target-dir":      sharedTarget,
		"make":                  makeProject(),
		"cd-to-the-users":       byPath,
	}
}

func goProject() shellProject {
	return shellProject{source: "add.go", check: "go test ./...", install: "go mod tidy", kept: []string{"../dep"}, files: map[string]string{
		"../dep/go.mod": "module dep\n\ngo 1.26\n",
		"../dep/dep.go": "package dep\n\nconst Five = 5\n",
		"go.mod":        "module calc\n\ngo 1.26\n\nrequire dep v0.0.0\n\nreplace dep => ../dep\n",
		"add.go":        "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
		"add_test.go": `package calc

import (
	"dep"
	"testing"
)

func TestAdd(t *testing.T) {
	if got := Add(2, 3); got != dep.Five {
		t.Fatalf("add gave %d", got)
	}
}
`,
	}}
}

// nodeWorkspace's app reaches calc through the workspace's link, and is tested by the program of a packed dependency.
func nodeWorkspace(version, install, check string) shellProject {
	return shellProject{
		source: "packages/calc/index.js", check: check,
		install: "mkdir vendor && npm pack --offline --pack-destination vendor ../runner && " + install,
		files: map[string]string{
			"../runner/package.json":     `{"name":"runner","version":"1.0.0","bin":"run.js"}`,
			"../runner/run.js":           "#!/usr/bin/env node\nrequire(require('path').resolve(process.argv[2]))\n",
			".gitignore":                 "node_modules/\n",
			"packages/calc/package.json": `{"name":"calc","version":"1.0.0"}`,
			"packages/calc/index.js":     "exports.add = (a, b) => a + b\n",
			"packages/app/package.json": `{"name":"app","version":"1.0.0","scripts":{"test":"runner test.js"},` +
				`"dependencies":{"calc":"` + version + `"},"devDependencies":{"runner":"file:../../vendor/runner-1.0.0.tgz"}}`,
			"packages/app/test.js": "const got = require('calc').add(2, 3)\nrequire('assert').equal(got, 5, `add gave ${got}`)\n",
		},
	}
}

func npmWorkspace() shellProject {
	p := nodeWorkspace("1.0.0", "npm install --offline --no-audit", "npm test")
	p.files["package.json"] = `{"private":true,"workspaces":["packages/*"],"scripts":{"test":"npm test --workspace app"}}`
	return p
}

func pnpmWorkspace() shellProject {
	p := nodeWorkspace("workspace:*", "pnpm install --offline", "pnpm --recursive test")
	p.files["package.json"] = `{"private":true}`
	p.files["pnpm-workspace.yaml"] = "packages:\n  - packages/*\n"
	return p
}

const (
	pythonIgnores = ".venv/\n__pycache__/\n*.egg-info/\n"
	pythonAdd     = "def add(a, b):\n    return a + b\n"
	pythonTest    = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5, f'add gave {add(2, 3)}'\n"
)

func pythonProject(settings string) shellProject {
	return shellProject{source: "src/calc/__init__.py", files: map[string]string{
		".gitignore":           pythonIgnores,
		"pyproject.toml":       "[project]\nname = 'calc'\nversion = '1.0'\nrequires-python = '>=3.13'\n\n" + settings,
		"src/calc/__init__.py": pythonAdd,
		"tests/test_add.py":    pythonTest,
	}}
}

func activated(venv string) map[string]string {
	return map[string]string{"VIRTUAL_ENV": venv, "PATH": venv + "/bin:$PATH"}
}

// editable is one of setuptools' ways to install a project: the settings that choose it, and the file that names the sources.
type editable struct{ settings, pointer string }

var (
	byPthFile = editable{"", "__editable__*.pth"}
	byFinder  = editable{"[tool.setuptools]\npackages = ['calc']\npackage-dir = {calc = 'src/calc'}\n", "__editable__*_finder.py"}
)

func pipProject(venv string, style editable) shellProject {
	p := pythonProject("[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n\n" + style.settings)
	p.env, p.check = activated(venv), "pytest -q"
	p.install = strings.Join([]string{
		`python -m venv --without-pip "$VIRTUAL_ENV"`,
		`pip --python "$VIRTUAL_ENV" install --no-compile pytest`,
		// There is no wheel of setuptools, so the toolchain's own builds the project.
		`pip install --prefix "$VIRTUAL_ENV" --no-build-isolation --editable .`,
		`grep -F "$PWD/src" "$VIRTUAL_ENV"/lib/*/site-packages/` + style.pointer,
	}, " && ")
	return p
}

func uvProject() shellProject {
	p := pythonProject("[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n\n[dependency-groups]\ndev = ['pytest']\n")
	p.install, p.check = "uv sync --offline", "uv run --offline pytest -q"
	return p
}

// socketProject has nothing to install, so that only the length of TMPDIR is tried.
func socketProject() shellProject {
	return shellProject{source: "calc.py", install: "true", check: "pytest -q", files: map[string]string{
		".gitignore": pythonIgnores,
		"calc.py":    pythonAdd,
		"test_add.py": `import socket

from calc import add


def test_a_server_that_listens_in_the_temporary_folder(tmp_path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / 'server.sock'))
    assert add(2, 3) == 5, f'add gave {add(2, 3)}'
`,
	}}
}

func cargoProject() shellProject {
	return shellProject{source: "src/lib.rs", install: "cargo generate-lockfile --offline", check: "cargo test --offline", files: map[string]string{
		".gitignore": "/target\n",
		"Cargo.toml": "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'\n\n[lib]\ndoctest = false\n",
		"src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[test]
fn adds() {
    assert!(add(2, 3) == 5, "add gave {}", add(2, 3));
}
`,
	}}
}

// makeProject's header comes from configure, so make cannot make it again.
func makeProject() shellProject {
	return shellProject{source: "add.c", install: "sh configure", check: "make test", files: map[string]string{
		".gitignore": "/config.h\n*.o\n/runner\n",
		"configure":  "echo '#define FIVE 5' > config.h\n",
		"Makefile":   ".PHONY: test\ntest: runner\n\t./runner\nrunner: runner.o add.o\nrunner.o: config.h\n",
		"add.c":      "int add(int a, int b) { return a + b; }\n",
		"runner.c": `#include <stdio.h>
#include "config.h"

int add(int, int);

int main(void) {
	printf("add gave %d\n", add(2, 3));
	return add(2, 3) != FIVE;
}
`,
	}}
}
