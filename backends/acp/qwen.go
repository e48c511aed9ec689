package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func qwenProfile() profile {
	return profile{
		id: "qwen", title: "Qwen Code", arguments: []string{"--acp"}, npm: "@qwen-code/qwen-code",
		variables: []string{"QWEN_*", "DASHSCOPE_*"},
		files:     []string{".qwen/settings.json", ".qwen/oauth_creds.json", ".qwen/.env"},
		hostNames: []string{"qwen-cli-mcp-client-coagent8"}, hostVariable: "QWEN_CODE_SESSION_ID",
		instructions: []string{"QWEN.md", "AGENTS.md"},
		name:         "qwen-code", since: [3]int{0, 24, 0}, confine: confineQwen, taggedModels: true,
		caveats: func(backends.Probe) []string {
			return []string{cutUnseen, "If the model's stream breaks, it joins its tries in one answer."}
		},
	}
}

// qwenSettings make it ask whether a folder is trusted, and spare a request after each turn.
const qwenSettings = `{"security":{"folderTrust":{"enabled":true}},"ui":{"enableFollowupSuggestions":false}}`

const qwenExcluded = "run_shell_command,monitor,agent,list_agents,skill,workflow,web_fetch,web_search,tool_search,tool_call,ask_user_question," +
	"enter_plan_mode,exit_plan_mode,enter_worktree,exit_worktree,cron_create,get_goal,update_goal,save_memory"

// confineQwen uses safe mode against hooks, MCP servers and allow rules. Even then it
// would take a trusted folder's settings, such as where to send the user's key.
func confineQwen(l *launch) error {
	const systemVariable, defaultsVariable = "QWEN_CODE_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	system := cmp.Or(l.Env.Get(systemVariable), map[string]string{
		"darwin": "/Library/Application Support/QwenCode/settings.json", "windows": `C:\ProgramData\qwen-code\settings.json`,
	}[runtime.GOOS], "/etc/qwen-code/settings.json")
	// An administrator's settings stay in force.
	settings, err := os.ReadFile(system)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return contract.Errorf(contract.SandboxUnavailable, "Qwen Code's system settings could not be read: %v. Check the file's permissions.", err)
	}
	if settings, err = overlay(system, settings, qwenSettings); err != nil {
		return err
	}
	trust, _ := json.Marshal(map[string]string{l.turn.Dir: "DO_NOT_TRUST"}) // Strings cannot fail.
	for variable, content := range map[string][]byte{systemVariable: settings, "QWEN_CODE_TRUSTED_FOLDERS_PATH": trust} {
		file, err := l.write(variable+".json", content)
		if err != nil {
			return err
		}
		l.set(variable, file)
	}
	l.set(defaultsVariable, cmp.Or(l.Env.Get(defaultsVariable), filepath.Join(filepath.Dir(system), "system-defaults.json")))
	l.set("QWEN_CODE_SAFE_MODE", "true")
	l.set("QWEN_DISABLE_AUTO_TITLE", "1")
	// Otherwise it starts Node once more.
	l.set("QWEN_CODE_NO_RELAUNCH", "true")
	l.flags("--exclude-tools", qwenExcluded)
	return nil
}
