//go:build linux

package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestWorkerHasCommandsOnlyWhereTheSandboxStarts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		programs map[string]string
		want     bool
	}{
		"nothing installed":    {nil, false},
		"no socat":             {map[string]string{"bwrap": "exit 0"}, false},
		"namespaces forbidden": {map[string]string{"bwrap": "exit 1", "socat": ""}, false},
		"working":              {map[string]string{"bwrap": "exit 0", "socat": ""}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig{world.New(t, "claude"), t}
			for program, script := range test.programs {
				if err := os.WriteFile(filepath.Join(r.Bin, program), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			reply, request := r.answer(backends.Turn{Write: true})
			if said := strings.Contains(strings.Join(reply.Warnings, "\n"), "bwrap"); said == test.want || r.probe().Commands != test.want {
				t.Errorf("the probe or the warnings %q say otherwise", reply.Warnings)
			}
			if slices.Contains(request.Tools, "Bash") != test.want || !slices.Contains(request.Tools, "Edit") {
				t.Errorf("the model was offered %q", request.Tools)
			}
		})
	}
}

func TestCommandsNeedAConfirmedSandbox(t *testing.T) {
	t.Parallel()
	p := profile{tools: []string{"Bash"}, mode: editMode, sandbox: &sandbox{}}
	var init event
	decodeLeniently([]byte(`{"tools":["Bash"],"mcp_servers":[],"permissionMode":"acceptEdits"}`), &init)
	wantCode(t, p.confirm(&init), contract.SandboxUnavailable)
	init.Sandboxed = true
	if err := p.confirm(&init); err != nil {
		t.Error(err)
	}
}

func TestSweepSparesTheWork(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for _, path := range []string{"__init__.py", ".claude/commands/own.md", ".bashrc", ".claude/settings.json"} {
		w.Write(path, "")
	}
	for _, path := range []string{".bashrc", ".claude/settings.json"} {
		if err := os.Chmod(filepath.Join(w.Repo, path), 0o444); err != nil {
			t.Fatal(err)
		}
	}
	sweep(w.Repo)
	if got := w.Git("status", "--short", "--untracked-files=all"); got != "?? .claude/commands/own.md\n?? __init__.py" {
		t.Errorf("left:\n%s", got)
	}
}
