package codex

import (
	"context"
	"runtime"
	"strings"

	"coagent8/internal/contract"
)

// Codex confirms a profile even where its sandbox cannot start. Every command
// then fails, often with no event for us, and the model answers without having
// read anything. Its start-up warning covers only some causes. So each turn runs
// an empty command in the sandbox while its thread opens.

type execParams struct {
	Command []string `json:"command"`
	Cwd     string   `json:"cwd"`
	Policy  struct {
		Type string `json:"type"`
	} `json:"sandboxPolicy"`
}

func (c *client) trySandbox(dir string) *call {
	params := execParams{Command: []string{"/bin/sh", "-c", ":"}, Cwd: dir}
	if runtime.GOOS == "windows" {
		params.Command = []string{"cmd.exe", "/d", "/c", "exit", "0"}
	}
	params.Policy.Type = "readOnly"
	return c.request("command/exec", params)
}

func (c *client) confirmSandbox(ctx context.Context, tried *call) error {
	if err := c.wait(ctx, tried); err != nil {
		return err
	}
	if failure := tried.reply.Error; failure != nil {
		return sandboxBroken(failure.Message)
	}
	var result struct {
		ExitCode int    `json:"exitCode"`
		Stderr   string `json:"stderr"`
	}
	if err := decode(tried.method, tried.reply.Result, &result); err != nil {
		return err
	}
	if result.ExitCode != 0 {
		return sandboxBroken(result.Stderr)
	}
	return nil
}

// failedInSandboxSetup recognises a command that never ran because the sandbox
// program gave up, as it may under the thread's profile alone.
func (i item) failedInSandboxSetup() bool {
	for _, program := range []string{"bwrap", "sandbox-exec"} {
		if i.ExitCode != 0 && strings.HasPrefix(i.Output, program+": ") && !strings.Contains(i.Command, program) {
			return true
		}
	}
	return false
}

func sandboxBroken(detail string) error {
	advice := "Check that Codex can run commands in a terminal, outside any other sandbox"
	if runtime.GOOS == "linux" {
		advice = "It needs bubblewrap and permission to create user namespaces, which containers and AppArmor often deny. Allow them"
	}
	return contract.Errorf(contract.SandboxUnavailable,
		"Codex's sandbox cannot start here, so the agent could not read any file. %s, or use another backend.%s", advice, quote(detail))
}
