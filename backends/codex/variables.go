package codex

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/security"
)

// Codex starts its sandbox program with the command's environment, outside the
// sandbox. So the variables that choose a program or a library are left to a
// start-up file, which bash and zsh read inside. That also puts them after the
// user's own file, which may reset PATH. A plain sh reads none, and goes without.

// choosesCode holds for what a search for a program, the loader or a shell acts on.
func choosesCode(name string) bool {
	return len(security.Env{name + "="}.Only(
		"PATH", "LD_*", "DYLD_*", "GCONV_PATH", "LOCPATH", "NLSPATH", "GLIBC_TUNABLES", "BASH_ENV", "ZDOTDIR")) > 0
}

// setVariables gives a worker's commands their variables. user is Codex's own environment.
func (p threadParams) setVariables(worker wire.Worker, turn backends.Turn, user security.Env) error {
	set, temp := p.Config.ShellEnvironment.Set, string(worker.Temp)
	variables := maps.Clone(worker.Variables)
	// A key that was blanked stays so.
	maps.DeleteFunc(variables, func(name, _ string) bool { _, blanked := set[name]; return blanked })
	// On Windows the command itself starts under a restricted token.
	direct := runtime.GOOS == "windows"
	for name, value := range variables {
		if direct || !choosesCode(name) {
			set[name] = value
		}
	}
	set["TMPDIR"], set["TMP"], set["TEMP"] = temp, temp, temp
	// zsh keeps its here-documents there.
	set["TMPPREFIX"] = filepath.Join(temp, "zsh")
	if direct || len(turn.Env) == 0 {
		return nil
	}

	// Each file first steps aside, so that a shell within the command keeps the PATH that it is given.
	var restore string
	for _, name := range []string{"BASH_ENV", "ZDOTDIR"} {
		if restore += "unset " + name + "\n"; user.Get(name) != "" {
			restore += wire.Exports(map[string]string{name: user.Get(name)})
		}
	}
	script := func(usersFile string) []byte {
		return []byte(restore + `if [ -r "` + usersFile + `" ]; then . "` + usersFile + `"; fi` + "\n" + wire.Exports(variables))
	}
	// The sandbox program may be a bash script, which is not started with -c.
	const onlyForCommands = `[ -n "${BASH_EXECUTION_STRING-}" ] || return 0` + "\n"
	bashFile := filepath.Join(turn.Scratch, "bashenv")
	if err := errors.Join(
		os.WriteFile(bashFile, append([]byte(onlyForCommands), script("${BASH_ENV-}")...), 0o600),
		os.WriteFile(filepath.Join(turn.Scratch, ".zshenv"), script("${ZDOTDIR:-$HOME}/.zshenv"), 0o600),
	); err != nil {
		return contract.Errorf(contract.SandboxUnavailable,
			"The worker's variables could not be handed on: %v. Check the free space and permissions of the data folder.", err)
	}
	// bash expands this name as if it stood in double quotes.
	set["BASH_ENV"] = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`", `"`, `\"`).Replace(bashFile)
	set["ZDOTDIR"] = turn.Scratch
	// In the sandbox, a first-level bash believes that it serves a remote login, and reads .bashrc instead.
	set["SHLVL"] = "1"
	return nil
}
