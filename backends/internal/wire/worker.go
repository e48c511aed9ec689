package wire

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/internal/contract"
)

// A Worker is what the commands of a Write turn get besides their checkout.
type Worker struct {
	Temp Temp
	// Writable has Temp and the folder of the caches. The paths hold no link.
	Writable []string
	// Variables lead to files that the worker can write, so they must reach no
	// process outside its sandbox.
	Variables map[string]string
}

// NewWorker makes the folders for a turn.
func NewWorker(turn backends.Turn) (Worker, error) {
	temp, err := NewTemp(turn.Scratch)
	if err != nil {
		return Worker{}, err
	}
	w, caches := Worker{Temp: temp, Writable: []string{string(temp)}, Variables: map[string]string{}}, string(temp)
	if turn.Caches != "" {
		if caches, err = makeCaches(turn.Caches); err != nil {
			return Worker{}, contract.Errorf(contract.SandboxUnavailable,
				"The worker's cache folder could not be made: %v. Check the free space and permissions of the data folder.", err)
		}
		w.Writable = append(w.Writable, caches)
	}
	for _, entry := range turn.Env {
		// Each adapter has its own temporary folder.
		if name, value, ok := strings.Cut(entry, "="); ok && isName(name) && !slices.Contains([]string{"TMPDIR", "TMP", "TEMP"}, name) {
			w.Variables[name] = value
		}
	}
	// The usual places cannot be written.
	w.Variables["GOTMPDIR"] = string(temp)
	for name, folder := range map[string]string{
		"GOCACHE": "go-build", "GOLANGCI_LINT_CACHE": "golangci-lint", "STATICCHECK_CACHE": "staticcheck",
		"npm_config_cache": "npm", "UV_CACHE_DIR": "uv", "CCACHE_DIR": "ccache",
	} {
		w.Variables[name] = filepath.Join(caches, folder)
	}
	return w, nil
}

func makeCaches(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		return "", errors.New("its path is not absolute")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// isName admits what a shell takes for a variable's name, and not for code.
func isName(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789") == ""
}

// Exports returns the lines by which a POSIX shell sets a worker's variables. The
// shell's own PATH stays, last, since it leads to the tools that the CLI brings.
func Exports(variables map[string]string) string {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		script.WriteString("export " + name + "=" + ShellWord(variables[name]))
		if name == "PATH" {
			script.WriteString(`"${PATH:+:$PATH}"`)
		}
		script.WriteString("\n")
	}
	return script.String()
}

// ShellWord quotes text for a POSIX shell.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
