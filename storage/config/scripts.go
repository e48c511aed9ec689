package config

import (
	"encoding/json"

	"coagent8/internal/jsonc"
	"coagent8/storage"
)

// The values of Scripts.Mode.
const (
	ScriptsDisabled = "disabled"
	ScriptsDryRun   = "dry-run"
	ScriptsEnabled  = "enabled"
)

// Scripts says whether agents get the tool script. The command line needs no leave.
type Scripts struct {
	Mode string `json:"mode"`
}

// On reports whether agents see the tool.
func (s Scripts) On() bool { return s.Mode == ScriptsEnabled || s.Mode == ScriptsDryRun }

// PeekScripts reads that one setting and validates nothing, since compiling the schema would
// slow a server's start. It serves to list the tool; a call goes by Load.
func PeekScripts(file string) (scripts Scripts) {
	data, err := storage.Read(file, maxFileBytes)
	if err != nil {
		return scripts
	}
	if document, err := jsonc.Parse(data); err == nil {
		_ = json.Unmarshal(document.Get("scripts", "mode"), &scripts.Mode) // Anything but a string is off.
	}
	return scripts
}
