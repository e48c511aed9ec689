package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"coagent8/internal/contract"
	"coagent8/security"
)

// Paths says where coagent8 keeps its files. Both are absolute.
type Paths struct {
	// Data is the data folder: COAGENT8_DIR, else .coagent8 in the home folder.
	Data string
	// File is the configuration: COAGENT8_CONFIG, else config.json in Data.
	File string
}

// Locate finds the paths from the environment. It creates nothing.
func Locate(env security.Env) (Paths, error) {
	data, err := resolve(env, "DIR", "~/.coagent8")
	if err != nil {
		return Paths{}, err
	}
	file, err := resolve(env, "CONFIG", filepath.Join(data, "config.json"))
	if err != nil {
		return Paths{}, err
	}
	return Paths{Data: data, File: file}, nil
}

// Warnings name the variables that would quietly void the user's limits.
func (p Paths) Warnings(env security.Env) (warnings []string) {
	if data := env.Own("DIR"); data != "" && !filepath.IsAbs(env.ExpandHome(data)) {
		warnings = append(warnings, "COAGENT8_DIR is relative, so each working folder gets its own sessions and daily limit. Make it absolute.")
	}
	if env.Own("CONFIG") != "" {
		if _, err := os.Stat(p.File); errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, "COAGENT8_CONFIG names "+p.File+", which does not exist, so the defaults apply. Create the file, or correct the variable.")
		}
	}
	return warnings
}

// State returns a path under the folder that holds coagent8's own records.
func (p Paths) State(elem ...string) string {
	return filepath.Join(p.Data, "state", filepath.Join(elem...))
}

// resolve expands ~ itself, because a host's settings pass through no shell.
func resolve(env security.Env, variable, fallback string) (string, error) {
	path := env.Own(variable)
	if path == "" {
		path = fallback
	}
	if path[0] == '~' && (len(path) == 1 || os.IsPathSeparator(path[1])) {
		if env.Home() == "" {
			return "", contract.Errorf(contract.ConfigInvalid,
				"The home folder is not known, so %s cannot be found. Set COAGENT8_%s to an absolute path.", path, variable)
		}
		path = filepath.Join(env.Home(), path[1:])
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", contract.Errorf(contract.ConfigInvalid,
			"%s cannot be found: %v. Set COAGENT8_%s to an absolute path.", path, err, variable)
	}
	return absolute, nil
}
