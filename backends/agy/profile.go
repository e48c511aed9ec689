package agy

import (
	"slices"

	"coagent8/backends"
)

// readOnlySettings apply to one run. A deny rule outranks the user's allow
// rules, and the empty agentMode turns off the Auto mode in which headless runs
// start commands unasked since 1.5.7.
const readOnlySettings = `{"agentMode":"","toolPermission":"request-review","permissions":{"deny":` +
	`["write_file(*)","command(*)","unsandboxed(*)","mcp(*)","read_url(*)","execute_url(*)"]}}`

// editOnlySettings leave writing to the accept-edits mode, which approves it
// inside the workspace.
const editOnlySettings = `{"agentMode":"","toolPermission":"request-review","permissions":{"deny":` +
	`["command(*)","unsandboxed(*)","mcp(*)","read_url(*)","execute_url(*)"]}}`

const workerLimits = "You can read and edit files in this folder, and nothing else. " +
	"You cannot run commands, so you cannot build, test, or delete a file."

// A profile is the strictest rules for a turn that a version of agy has: deny
// rules since 1.4.10, and before that a hook that refuses all but reading, or
// for a worker all but reading and editing.
type profile struct {
	// args must be given again on every resume.
	args []string
	// hook is nil under deny rules.
	hook *hook
}

func newProfile(turn backends.Turn) (profile, error) {
	settings, editable := readOnlySettings, ""
	var mode []string
	if turn.Write {
		settings, editable, mode = editOnlySettings, turn.Dir, []string{"--mode", "accept-edits"}
	}
	if slices.Contains(turn.Probe.Features, flagSettings) {
		return profile{args: append(mode, flagSettings, settings)}, nil
	}
	h, err := installHook(turn.Scratch, editable)
	if err != nil {
		return profile{}, err
	}
	p := profile{args: append(mode, "--add-dir", h.root), hook: h}
	if slices.Contains(turn.Probe.Features, flagSandbox) {
		// It covers commands only, and matters only if the hook does not load.
		p.args = append(p.args, flagSandbox)
	}
	return p, nil
}

// warning reports a sign that agy ignored the profile, or returns "".
func (p profile) warning(permissionMode string, usedTools bool) string {
	switch {
	case p.hook == nil && permissionMode == "always-proceed":
		return "agy kept its always-proceed mode despite coagent8's settings, so its tools may have run unrestricted."
	case p.hook != nil && usedTools && !p.hook.ran():
		return "agy did not load coagent8's hook, so its tools ran under your own settings. Update agy to 1.4.10 or later, which takes deny rules."
	}
	return ""
}
