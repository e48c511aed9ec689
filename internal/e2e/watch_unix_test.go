//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/security"
)

func TestObservedBackendCannotHideBehindIgnoredFilesOrTheIndex(t *testing.T) {
	t.Parallel()
	w := world.New(t, "agy")
	w.Write(".gitignore", "*.log\nbuild/\n")
	w.Write("logs/a.log", "")
	w.Write("build/out", "")
	w.Model.Script(func(request) reply {
		w.Write("logs/new.go", "package x")
		w.Write("build/more", "")
		w.Git("add", ".gitignore")
		return reply{Text: "I changed nothing."}
	})
	lacks(t, exits(t, w.Run("consult", "q"), 0, "M .git/index, A logs/new.go"), "build/")
}

func TestWorkspaceChoosesNoProgram(t *testing.T) {
	t.Parallel()
	w := world.New(t, "agy")
	tools, marker := filepath.Join(w.Repo, "tools"), filepath.Join(w.Home, "ran")
	w.Write("tools/git", "#!/bin/sh\ntouch "+marker+"\n")
	must(t, os.Chmod(filepath.Join(tools, "git"), 0o755))
	w.Setenv("PATH", tools+":"+w.Env.Get("PATH"))
	exits(t, w.Run("consult", "q"), 0)
	lacks(t, security.Env(modelCalls(t, w, 1)[0].Env).Get("PATH"), tools)
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("the repository's own git ran")
	}
}

func TestSignalEndsACommandWhoseOutputIsStuck(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: lines(400_000)})
	command := w.Command("consult", "q")
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	_, err = output.Read(make([]byte, 1))
	must(t, err)
	must(t, command.Process.Signal(syscall.SIGTERM))
	_ = command.Wait()
	equal(t, "exit code", command.ProcessState.ExitCode(), 130)
}
