package proc

import (
	"os"
	"runtime"
)

// Self is the Spec.Path of this program.
func Self() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // It leads there after the file has been replaced or removed too.
	}
	return os.Executable()
}
