//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestDoctorJudgesGit(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	lacks(t, exits(t, w.Run("doctor"), 0, strings.TrimPrefix(w.Git("version"), "git version ")), "need Git")

	fakeGit := func(folder, says string) {
		w.Write(filepath.Join(folder, "git"), "#!/bin/sh\necho '"+says+"'\n")
		must(t, os.Chmod(filepath.Join(folder, "git"), 0o755))
	}
	fakeGit(w.Repo, "git version 9.9.9")
	w.Setenv("PATH", w.Repo+":"+w.Bin)
	exits(t, w.Run("doctor"), 0, "Git is not on PATH")
	fakeGit(w.Bin, "git version 2.37.1 (Apple Git-137)")
	exits(t, w.Run("doctor"), 0, "Git 2.37 is too old", "2.37.1")
	fakeGit(w.Bin, "no developer tools")
	exits(t, w.Run("doctor"), 0, "Git did not give its version")
}
