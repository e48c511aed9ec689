// Command test installs the extension into code-server in a throwaway world, and has drive.js use it. See .ci/vscode.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

const answer = `{"coverage": "COMPLETE", "verdict": "BLOCKED", "summary": "The delay has no cap.", "findings": [
{"severity": "P1", "file": "service/retry.go", "line": 5, "problem": "The delay grows without a limit.", "evidence": "Delay(20) is 29 hours.", "fix": "Cap it."},
{"severity": "P3", "file": "service/retry.go", "line": 3, "problem": "The comment names no unit.", "evidence": "It says wait.", "fix": "Say milliseconds."}]}`

const settings = `{"chat.disableAIFeatures": false, "workbench.startupEditor": "none", "telemetry.telemetryLevel": "off",
"terminal.integrated.gpuAcceleration": "off", "git.enabled": false, "workbench.secondarySideBar.defaultVisibility": "hidden"}`

func main() {
	world.Outside(func(t world.T) {
		if len(os.Args) != 5 {
			t.Fatalf("Usage: test CODE_SERVER_PREFIX VSIX TEST_FOLDER SCREENSHOT_FOLDER")
		}
		try(t, os.Args[1], os.Args[2], os.Args[3], os.Args[4])
	})
}

func try(t world.T, prefix, vsix, sources, screenshots string) {
	must := func(err error) {
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	t.Cleanup(stop)
	ctx, cancel := context.WithTimeout(ctx, 8*time.Minute)
	t.Cleanup(cancel)
	browser, err := exec.LookPath("chromium")
	must(err)

	w := world.New(t, "codex")
	must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	t.Cleanup(endDescendants)
	w.Write(".coagent8.json", `{"checks": ["echo the tests broke; exit 1"]}`)
	w.Write("other/notes.txt", "Notes\n")
	w.Setenv("EXTENSIONS_GALLERY", "{}")
	// The editor takes its PATH from a login shell, which would show it the programs of this machine.
	w.Setenv("SHELL", "/bin/sh")
	w.Write(filepath.Join(w.Home, ".profile"), fmt.Sprintf("export PATH=%q\n", w.Env.Get("PATH")))
	w.Git("add", ".")
	w.Git("commit", "--quiet", "--message=Add a check")
	w.Write("service/retry.go", "package retry\n\n// Delay is the wait before an attempt.\nfunc Delay(attempt int) int {\n\treturn 100 << attempt\n}\n")
	w.Model.Script(func(request modelserver.Request) modelserver.Reply {
		if strings.Contains(request.Transcript, "NEVER ANSWER") {
			w.Write(filepath.Join(w.Home, "reviewer.pid"), strconv.Itoa(request.PID))
			<-request.Gone
		}
		return modelserver.Reply{Text: answer}
	})

	// This is where desktop VS Code keeps its data, and so where `setup` writes.
	data, extensions := filepath.Join(w.Home, ".config", "Code"), filepath.Join(w.Home, "extensions")
	w.Write(filepath.Join(data, "User", "settings.json"), settings)
	w.Write(filepath.Join(w.Home, "two.code-workspace"), fmt.Sprintf(`{"folders": [{"path": "%[1]s/other"}, {"path": "%[1]s/service"}]}`, w.Repo))
	must(os.CopyFS(filepath.Join(extensions, "test.probe-0.0.1"), os.DirFS(filepath.Join(sources, "probe"))))
	node := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, filepath.Join(prefix, "bin", "node"), args...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.Home, w.Env, os.Stdout, os.Stderr
		return cmd
	}
	editor := func(args ...string) *exec.Cmd {
		entry := filepath.Join(prefix, "share", "code-server", "out", "node", "entry.js")
		return node(append([]string{entry, "--user-data-dir", data, "--extensions-dir", extensions}, args...)...)
	}
	must(editor("--install-extension", vsix).Run())

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	must(err)
	address := listener.Addr().String()
	must(listener.Close())
	server := editor("--bind-addr", address, "--auth", "none", "--disable-workspace-trust", "--disable-telemetry", "--disable-update-check")
	log, err := os.Create(filepath.Join(screenshots, "code-server.log"))
	must(err)
	server.Stdout, server.Stderr = log, log
	must(server.Start())
	must(log.Close())
	must(node(filepath.Join(sources, "drive.js"), "http://"+address, browser, world.Binary(t), w.Repo, screenshots).Run())
}

// endDescendants kills this process's children until it has none. It is a subreaper, so their orphans become its
// children too: the editor's server and extension host outlive their launcher.
func endDescendants() {
	for {
		stats, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, path := range stats {
			stat, _ := os.ReadFile(path)
			// The state and the parent follow the name, which is in brackets.
			fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
			if len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) {
				pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			return
		}
	}
}
