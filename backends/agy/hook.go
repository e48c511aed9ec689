package agy

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"coagent8/internal/contract"
)

const pluginName = "coagent8-rules"

// A hook is a plugin whose script hands each tool call to judge. agy loads it
// from any folder given with --add-dir, so the workspace and the user's
// configuration stay untouched. A hook that fails blocks the call.
type hook struct {
	root, script string
}

// installHook lets the agent edit under the folder editable, unless that is "".
func installHook(scratch, editable string) (*hook, error) {
	h := &hook{root: filepath.Join(scratch, "rules")}
	plugin := filepath.Join(h.root, ".agents", "plugins", pluginName)
	name, source := "judge.sh", shellScript
	if runtime.GOOS == "windows" {
		name, source = "judge.cmd", batchScript
	}
	h.script = filepath.Join(plugin, name)

	err := errors.New("the turn has no private folder")
	if filepath.IsAbs(scratch) {
		err = h.write(plugin, editable, source)
	}
	if err != nil {
		return nil, contract.Errorf(contract.SandboxUnavailable,
			"The rules for %s could not be written: %v. Fix that, or update agy to 1.4.10 or later, which needs no such files.", title, err)
	}
	return h, nil
}

func (h *hook) write(plugin, editable string, source func(program string) string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(plugin, 0o700); err != nil {
		return err
	}
	command, err := json.Marshal(shellWord(h.script))
	if err != nil {
		return err
	}
	name := strconv.Quote(pluginName)
	hooks := `{` + name + `:{"PreToolUse":[{"matcher":"*","hooks":[{"type":"command","command":` + string(command) + `,"timeout":10}]}]}}`
	return errors.Join(
		os.WriteFile(filepath.Join(plugin, "plugin.json"), []byte(`{"name":`+name+`}`), 0o600),
		os.WriteFile(filepath.Join(plugin, "hooks.json"), []byte(hooks), 0o600),
		os.WriteFile(h.script+editableSuffix, []byte(editable), 0o600),
		os.WriteFile(h.script, []byte(source(program)), 0o700), //nolint:gosec // agy must be able to run it.
	)
}

// ran reports whether agy has called the script, which leaves a mark.
func (h *hook) ran() bool {
	_, err := os.Stat(h.script + ranSuffix)
	return err == nil
}

// shellScript and batchScript exist because a hook is only known to work as a
// lone path, without arguments.
func shellScript(program string) string {
	return "#!/bin/sh\nexec " + shellWord(program) + " " + judgeArg + ` "$0"` + "\n"
}

func batchScript(program string) string {
	// cmd reads a script in the console's code page. chcp would swallow stdin.
	return "@chcp 65001 <nul >nul 2>&1\r\n" +
		`@"` + strings.ReplaceAll(program, "%", "%%") + `" ` + judgeArg + ` "%~f0"` + "\r\n"
}

// shellWord quotes a path only if it must, since a bare path works whether or
// not agy hands the command to a shell.
func shellWord(path string) string {
	const special = " \t\n\"'`$&|;<>()[]{}*?!#^,="
	switch {
	case runtime.GOOS == "windows" && strings.ContainsAny(path, special):
		return `"` + path + `"`
	case runtime.GOOS != "windows" && strings.ContainsAny(path, special+`\`):
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}
