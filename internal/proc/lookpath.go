package proc

import (
	"os"
	"path/filepath"
	"runtime"
)

// LookPath finds a native program in the folders of a PATH value, or returns
// "". Relative folders are skipped: they would let a workspace choose what runs.
func LookPath(name, path string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, folder := range filepath.SplitList(path) {
		if program := filepath.Join(folder, name); filepath.IsAbs(folder) && IsProgram(program) {
			return program
		}
	}
	return ""
}

// IsProgram reports whether path is a file that may be executed.
func IsProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && (runtime.GOOS == "windows" || info.Mode()&0o111 != 0)
}
