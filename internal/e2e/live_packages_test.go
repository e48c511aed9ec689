//go:build live && unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"coagent8/fixtures/world"
)

const packagedVersion = "9.8.7"

var packagedTarget = runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// packaged is the folder that holds this machine's packages.
type packaged string

func (p packaged) file(name, extension string) string {
	return filepath.Join(string(p), name+"-"+packagedVersion+extension)
}

func TestLivePackages(t *testing.T) {
	out, notices := t.TempDir(), filepath.Join(t.TempDir(), "notices")
	must(t, os.WriteFile(notices, []byte("The notices."), 0o600))
	// npm must pass over the package of another system, whose content does not matter.
	build := exec.Command("go", "run", "./cmd/packages", "-version", packagedVersion, "-repository", "OWNER/coagent8",
		"-notices", notices, "-out", out, packagedTarget+"="+world.Binary(t), "win32-x64="+notices)
	build.Dir = projectRoot
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p := packaged(out)
	forCases(t, map[string]func(*testing.T){"npx": p.npx, "global": p.global, "files": p.files, "launcher": p.launcher, "bundle": p.bundle, "server.json": p.server},
		func(t *testing.T, test func(*testing.T)) { test(t) })
}

// serve makes a loopback registry of the packages the world's own.
func (p packaged) serve(t *testing.T, w *world.World) *httptest.Server {
	t.Helper()
	routes := http.NewServeMux()
	routes.Handle("/-/", http.StripPrefix("/-/", http.FileServer(http.Dir(p))))
	registry := httptest.NewServer(routes)
	t.Cleanup(registry.Close)
	for _, name := range []string{"coagent8", "coagent8-" + packagedTarget, "coagent8-win32-x64"} {
		manifest, err := exec.Command("tar", "-xzOf", p.file(name, ".tgz"), "package/package.json").Output()
		must(t, err)
		version := decode[args](t, string(manifest))
		version["dist"] = args{"tarball": registry.URL + "/-/" + filepath.Base(p.file(name, ".tgz"))}
		document := args{"name": name, "dist-tags": args{"latest": packagedVersion}, "versions": args{packagedVersion: version}}.String()
		routes.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, document) })
	}
	w.Write(w.Home+"/.npmrc", "registry="+registry.URL+"\nignore-scripts=true\nupdate-notifier=false\naudit=false\nfund=false\n")
	return registry
}

func (p packaged) npx(t *testing.T) {
	w := withToolchains(t, world.Live(t, realCLIs...))
	registry := p.serve(t, w)
	exits(t, w.Shell("npx --yes coagent8 setup"), 0)
	consult := func() {
		seen := hostCalls(t, w, "codex", "consult", `{"proposal":"What do you think?"}`)
		contains(t, seen.ToolResults[0], "The second opinion.", "CoAgent8: claude - ")
	}
	consult()
	registry.Close()
	// `npm cache clean` leaves what npx has installed.
	exits(t, w.Shell(`test -d "$HOME/.npm/_npx" && npm cache clean --force && rm -r "$HOME/.npm"`), 0)
	consult()
}

// installGlobally returns the command that npm made.
func installGlobally(t *testing.T, w *world.World, arguments string) string {
	t.Helper()
	exits(t, w.Shell(`npm install --global --prefix "$HOME/npm" `+arguments), 0)
	return `"$HOME/npm/bin/coagent8"`
}

func (p packaged) global(t *testing.T) {
	w := withToolchains(t, world.New(t, "codex"))
	p.serve(t, w)
	command := installGlobally(t, w, "coagent8")
	lacks(t, exits(t, w.Shell(command+" setup"), 0), "copy the binary")
	contains(t, entryOf(t, w, "codex").Command, "/npm/lib/node_modules/coagent8/")
	exits(t, w.Shell(`npm uninstall --global --prefix "$HOME/npm" coagent8`), 0)
	exits(t, w.Shell("npx --yes coagent8 status"), 1, "does not start")
	exits(t, w.Shell("npx --yes coagent8 cleanup --yes"), 0, "removed")
}

// files follows docs/install.md for packages that are not published.
func (p packaged) files(t *testing.T) {
	w := withToolchains(t, world.New(t, "codex"))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("npm asked the registry for %s, a name that anyone may take", r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(registry.Close)
	w.Write(w.Home+"/.npmrc", "registry="+registry.URL+"\nupdate-notifier=false\naudit=false\n")
	_, rest, found := strings.Cut(projectFile(t, "docs/install.md"), "\nnpm install --global --offline ")
	equal(t, "the page has the command", found, true)
	arguments, _, _ := strings.Cut(rest, "\n")
	arguments = strings.NewReplacer("./dist", string(p), "1.2.3", packagedVersion, "linux-x64", packagedTarget).Replace(arguments)
	command := installGlobally(t, w, "--offline "+arguments)
	exits(t, w.Shell(command+" setup"), 0, "added")
}

func (p packaged) launcher(t *testing.T) {
	w := withToolchains(t, world.New(t, "codex"))
	p.serve(t, w)
	exits(t, w.Shell("npm install --ignore-scripts --omit=optional coagent8"), 0)
	exits(t, w.Shell("node_modules/.bin/coagent8 version 2>&1"), 3, "coagent8-"+packagedTarget, "--include=optional")
	exits(t, w.Shell("npm install --ignore-scripts --include=optional coagent8"), 0)
	equal(t, "installed", w.Shell("ls node_modules").Stdout, "coagent8\ncoagent8-"+packagedTarget+"\n")
	for _, name := range []string{"coagent8", "coagent8-" + packagedTarget} {
		equal(t, "licences", w.Read("node_modules/"+name+"/LICENSE")+w.Read("node_modules/"+name+"/NOTICES.txt"), projectFile(t, "LICENSE")+"The notices.")
	}
	launcher := filepath.Join(w.Repo, "node_modules/.bin/coagent8")
	w.Setenv("NODE_OPTIONS", "--require "+world.JSON(w.Home+"/node.js"))

	turns := 0
	for _, node := range []string{"", "delete process.execve;"} {
		w.Write(w.Home+"/node.js", node)
		exits(t, w.Shell(launcher+" --no-such-flag"), 2)
		client := w.MCP(world.MCPOptions{Adjust: func(c *exec.Cmd) { c.Path, c.Args = launcher+"-mcp", []string{launcher + "-mcp"} }})
		say(w, reply{Text: "Through npm."})
		succeeds(t, client.Call("consult", `{"proposal":"q"}`), "Through npm.")
		turns++
		client.CloseStdin()
		equal(t, "the server's exit code", client.Wait(), 0)
		for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
			say(w, reply{Text: "so far", Stall: never()})
			var out strings.Builder
			command := w.Command("consult", "q")
			command.Path, command.Stdout = launcher, &out
			must(t, command.Start())
			turns++
			awaitModelCalls(t, w, turns)
			if running, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", command.Process.Pid)); err == nil {
				equal(t, "Node was replaced", filepath.Base(running) == "coagent8", node == "")
			}
			must(t, command.Process.Signal(signal))
			_ = command.Wait()
			equal(t, node+signal.String(), command.ProcessState.ExitCode(), 130)
			contains(t, out.String(), "Error [ABORTED]")
		}
	}

	binary := filepath.Join(w.Repo, "node_modules/coagent8-"+packagedTarget, "coagent8")
	w.Write(binary, "#!/bin/sh\nkill -TERM $$\n")
	must(t, os.Chmod(binary, 0o755))
	killed := w.Command()
	killed.Path = launcher
	contains(t, fmt.Sprint(killed.Run()), "signal: terminated")
	must(t, os.Chmod(binary, 0o644))
	exits(t, w.Shell(launcher+" 2>&1"), 3, "Make it executable")
	w.Write(w.Home+"/node.js", `Object.defineProperty(process, "arch", {value: "s390x"});`)
	exits(t, w.Shell(launcher+" 2>&1"), 3, "no build for "+runtime.GOOS+"-s390x", packagedTarget)
}

// validator returns a file that .ci/validators has installed.
func validator(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(projectRoot, ".cache/validators", name))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run .ci/validators", err)
	}
	return path
}

func (p packaged) bundle(t *testing.T) {
	w := withToolchains(t, world.New(t, "codex"))
	w.Setenv("MCPB", validator(t, "node_modules/.bin/mcpb"))
	w.Setenv("BUNDLE", p.file("coagent8-"+packagedTarget, ".mcpb"))
	exits(t, w.Shell(`cd && "$MCPB" unpack "$BUNDLE" bundle && "$MCPB" validate bundle/manifest.json`), 0, "validation passes")
	folder := filepath.Join(w.Home, "bundle")
	equal(t, "licences", w.Read(folder+"/LICENSE")+w.Read(folder+"/NOTICES.txt"), projectFile(t, "LICENSE")+"The notices.")
	entry := decode[struct {
		Server struct {
			Config hostEntry `json:"mcp_config"`
		}
	}](t, w.Read(folder+"/manifest.json")).Server.Config
	client := w.MCP(world.MCPOptions{Adjust: func(c *exec.Cmd) {
		c.Path = strings.Replace(entry.Command, "${__dirname}", folder, 1)
		c.Args = append([]string{c.Path}, entry.Args...)
	}})
	say(w, reply{Text: "From the bundle."})
	succeeds(t, client.Call("consult", `{"proposal":"q"}`), "From the bundle.")
}

func (p packaged) server(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(validator(t, "server.schema.json"))
	must(t, err)
	content, err := os.ReadFile(filepath.Join(string(p), "server.json"))
	must(t, err)
	must(t, schema.Validate(decode[any](t, string(content))))
	bundle := p.file("coagent8-"+packagedTarget, ".mcpb")
	packed, err := os.ReadFile(bundle)
	must(t, err)
	contains(t, string(content), "/v"+packagedVersion+"/"+filepath.Base(bundle), fmt.Sprintf("%x", sha256.Sum256(packed)))
	manifest, err := exec.Command("tar", "-xzOf", p.file("coagent8", ".tgz"), "package/package.json").Output()
	must(t, err)
	equal(t, "mcpName", decode[args](t, string(manifest))["mcpName"], decode[args](t, string(content))["name"])
}
