//go:build !windows

package relocate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/security"
)

// machine is a folder in which ^/home/app is the user's. In its texts, ^ stands for it.
type machine struct {
	t    *testing.T
	root string
}

func newMachine(t *testing.T, script string) machine {
	t.Helper()
	m := machine{t, Resolve(t.TempDir())}
	m.sh(`mkdir -p home/app/src "home/app copy" home/dep new/app; ln -s home/app alias; ln -s home/app/src inner; ` + script)
	return m
}

func (m machine) at(text string) string { return strings.ReplaceAll(text, "^", m.root) }

func (m machine) move() Move { return Move{m.at("^/home/app"), m.at("^/new/app")} }

func (m machine) sh(script string) string {
	m.t.Helper()
	command := exec.Command("/bin/sh", "-ec", m.at(script))
	command.Dir = m.root
	output, err := command.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (m machine) env(variables string) security.Env {
	return strings.Fields(m.at("HOME=^/home " + variables))
}

func (m machine) same(what, got, want string) {
	m.t.Helper()
	if got != m.at(want) {
		m.t.Errorf("%s\n got %s\nwant %s", what, strings.ReplaceAll(got, m.root, "^"), want)
	}
}

func TestCommandMovesEverySpellingOfTheFolder(t *testing.T) {
	m := newMachine(t, "")
	for command, want := range map[string]string{
		`cd ^/home/app && make`:             `cd ^/new/app && make`,
		`cd "^/home/app/";ls '^/home/app'`:  `cd "^/new/app/";ls '^/new/app'`,
		`cc -I^/home/app/src -I^/alias/src`: `cc -I^/new/app/src -I^/new/app/src`,
		`cc -I$HOME/app`:                    `cc -I^/new/app`,
		`t --root=^/home/app`:               `t --root=^/new/app`,
		`cd ~/app; cd $HOME/app/src`:        `cd ^/new/app; cd ^/new/app/src`,
		`cd "${HOME}/app"; cd "$HOME"/app`:  `cd "^/new/app"; cd ^/new/app`,
		`PATH=$PATH:~/app/bin t`:            `PATH=$PATH:^/new/app/bin t`,
		`docker run -v ~/app:/app`:          `docker run -v ^/new/app:/app`,
		`cat ^/inner/a`:                     `cat ^/new/app/src/a`,
		`cat ^/home/dep/../app/a`:           `cat ^/new/app/a`,
		`cat ^/home/app/../app/a`:           `cat ^/new/app/../app/a`,
		`t file://^/home/app/a`:             `t file://^/new/app/a`,
	} {
		moved, ok := m.move().Command(m.at(command), m.at("^/home"))
		if m.same(command, moved, want); !ok {
			t.Errorf("%s was refused", command)
		}
	}
}

func TestCommandLeavesOtherPaths(t *testing.T) {
	m := newMachine(t, "")
	for _, command := range []string{
		`ls ^/home/app2 ^/home/app.old ^/home/app-x ^/home/appé ^/home ~/apple`,
		`ls /mnt^/home/app ${ROOT}^/home/app $HOMELY/app`,
		`ls "^/home/app copy/a" ^/home/app\ copy`,
		`ls ^/home/app/../dep ~/app/..`,
		`ls "$COAGENT8_WORKSPACE"`,
	} {
		moved, _ := m.move().Command(m.at(command), m.at("^/home"))
		m.same(command, moved, command)
	}
}

func TestCommandRefusesAPathThatNeedsOtherQuoting(t *testing.T) {
	for _, c := range []struct{ from, to, command, want string }{
		{"/u/app", "/my data/app", `cd /u/app`, ""},
		{"/u/app", "/it's/app", `cd '/u/app'`, ""},
		{"/u/app", "/a$b/app", `cd "$HOME/app"`, ""},
		{"/u/app", "/a{b}/app", `cd ${HOME}/app`, ""},
		{"/u/app", `/a"b/app`, `cd "$HOME"/app`, ""},
		{"/u/app", "/my data/app", `make`, `make`},
		{"/u/my app", "/d/my app", `cd "/u/my app"`, `cd "/d/my app"`},
		{"/u/my app", "/my d/my app", `cd /u/my\ app`, `cd /my\ d/my\ app`},
	} {
		if moved, ok := (Move{c.from, c.to}).Command(c.command, "/u"); ok != (c.want != "") || ok && moved != c.want {
			t.Errorf("%+v gave %s, %v", c, moved, ok)
		}
	}
}

func TestEnv(t *testing.T) {
	m := newMachine(t, "")
	for variable, want := range map[string]string{
		"A=^/home/app":                        "A=^/new/app",
		"A=^/alias/src/":                      "A=^/new/app/src/",
		"A=^/inner:/usr::^/home/app/x":        "A=^/new/app/src:/usr::^/new/app/x",
		"A=-I^/home/app/src -O2":              "A=-I^/new/app/src -O2",
		"A=^/home/app/run ^/home/app/x a//b":  "A=^/new/app/run ^/new/app/x a//b",
		"A=sqlite:///^/home/app/db":           "A=sqlite:///^/new/app/db",
		"A=^/home/app copy/bin:^/home/app2":   "A=^/home/app copy/bin:^/home/app2",
		"A=^/home/app/../dep":                 "A=^/home/app/../dep",
		"A=^/home/app/tools":                  "A=^/new/app/tools",
		"PATH=^/home/app/tools:^/home/app/sh": "PATH=^/new/app/tools:^/home/app/tools:^/new/app/sh",
	} {
		m.same(variable, m.move().Env(security.Env{m.at(variable)}, func(name string) bool { return name == "tools" })[0], want)
	}
}

func TestLink(t *testing.T) {
	m := newMachine(t, "")
	for target, want := range map[string]string{
		"../lib": "../lib", "^/home/app/lib": "^/new/app/lib", "^/alias/lib": "^/new/app/lib", "../../../inner": "^/new/app/src",
		"../../dep": "^/home/dep", "/usr/bin/env": "/usr/bin/env",
	} {
		m.sh("ln -sfn " + target + " home/app/src/link")
		got, err := m.move().Link(m.at("^/home/app/src/link"), m.at("^/new/app/src/link"))
		if m.same(target, got, want); err != nil {
			t.Error(err)
		}
	}
}

func TestTextKeepsAURLEscaped(t *testing.T) {
	got := Move{"/u/my app", "/d/my app"}.Text([]byte(`{"url":"file:///u/my%20app"} /u/my app/src`))
	machine{t, "none"}.same("text", string(got), `{"url":"file:///d/my%20app"} /d/my app/src`)
}

func TestAScriptStartsFromAnyPath(t *testing.T) {
	m := newMachine(t, "")
	for _, folder := range []string{"plain", "it's spaced", strings.Repeat("long", 60)} {
		move := Move{m.move().From, filepath.Join(m.root, folder)}
		for name, content := range map[string][]byte{
			"python": []byte("#!/bin/sh\necho \"$0 $1 $3\"\n"),
			"tool":   move.Text([]byte(m.at("#!^/home/app/python -E\nimport tool\n"))),
		} {
			if os.MkdirAll(move.To, 0o700) != nil || os.WriteFile(filepath.Join(move.To, name), content, 0o700) != nil {
				t.Fatal("cannot write", name)
			}
		}
		m.same(folder, m.sh(`"./`+folder+`/tool" argument`), move.To+"/python -E argument\n")
	}
}

func TestPythonImportsFromTheCheckout(t *testing.T) {
	const pth = `echo ^/home/app/src > $site/a.pth`
	for name, c := range map[string]struct{ prefix, install, env, command, want string }{
		"active":         {"env", pth, "VIRTUAL_ENV=^/env PYTHONPATH=/own", "", "^/new/app/src:/own"},
		"conda":          {"env", `printf '^/alias\n.' > $site/a.egg-link`, "CONDA_PREFIX=^/env", "", "^/new/app"},
		"on PATH":        {"env", pth, "PATH=^/env/bin", "", "^/new/app/src"},
		"behind shims":   {"pyenv/versions/3", pth, "PATH=^/pyenv/shims", "", "^/new/app/src"},
		"the user's own": {"home/.local", pth, "", "", "^/new/app/src"},
		"in the command": {"home/env", pth, "", "~/env/bin/pytest -q", "^/new/app/src"},
		"not copied":     {"home/app/.venv", pth, "", "", "^/new/app/src"},
		"a finder":       {"env", `echo "MAPPING = {'pkg': '^/home/app/src/pkg'}" > $site/__editable___a_finder.py`, "VIRTUAL_ENV=^/env", "", "^/new/app/src"},
		"Poetry's":       {"home/.cache/pypoetry/virtualenvs/a", pth + "; touch new/app/poetry.lock", "", "", "^/new/app/src"},
		"not in use":     {"env", pth, "", "pytest", ""},
		"another's":      {"env", `echo ^/home/dep > $site/a.pth`, "VIRTUAL_ENV=^/env", "", ""},
	} {
		m := newMachine(t, "site="+c.prefix+"/lib/python3.13/site-packages; mkdir -p $site; "+c.install)
		m.same(name, m.move().Python(m.env(c.env), []string{c.command}).Get("PYTHONPATH"), c.want)
	}
}

func TestUvInstallsNothingInASharedEnvironment(t *testing.T) {
	m := newMachine(t, "")
	for folder, want := range map[string]string{"^/env": "1", "^/new/app-env": "1", "^/new/app/env": "", "env": ""} {
		m.same(folder, m.move().Python(m.env("UV_PROJECT_ENVIRONMENT="+folder), nil).Get("UV_NO_SYNC"), want)
	}
}

func TestCargoBuildsInPrivate(t *testing.T) {
	m := newMachine(t, `mkdir cargo; echo 'build.target-dir = "/shared"' > cargo/config.toml`)
	for given, want := range map[string]string{
		"":                               "",
		"CARGO_TARGET_DIR=out":           "CARGO_TARGET_DIR=out",
		"CARGO_TARGET_DIR=../out":        "CARGO_TARGET_DIR=/own",
		"CARGO_BUILD_TARGET_DIR=/shared": "CARGO_TARGET_DIR=/own",
		"CARGO_BUILD_BUILD_DIR=/shared":  "CARGO_BUILD_BUILD_DIR=/own",
		"CARGO_HOME=^/cargo":             "CARGO_TARGET_DIR=/own",
	} {
		m.same(given, strings.Join(PrivateBuilds(m.env(given), "/own").Without("HOME", "CARGO_HOME"), " "), want)
	}
}
