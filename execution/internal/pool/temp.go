package pool

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"coagent8/storage"
)

const (
	tempPrefix = "c8-"
	// shortEnough leaves a test's own folders room within a socket's path of about 100 bytes.
	shortEnough = 16
)

// Temp makes an empty private folder with a short path, which goes at Release.
// usual is the user's temporary folder. The path is the same each time, since Go's
// cache of test results goes by it.
func (s *Slot) Temp(usual string) (string, error) {
	if runtime.GOOS != "windows" && (len(usual) > shortEnough || !filepath.IsAbs(usual)) {
		usual = "/tmp"
	}
	removeTemp(s.note.Temp)
	if filepath.Dir(s.note.Temp) == filepath.Clean(usual) && os.Mkdir(s.note.Temp, 0o700) == nil {
		return s.note.Temp, nil
	}
	var err error
	for _, parent := range []string{usual, filepath.Dir(s.Home)} {
		// The note comes first, so that the next use clears what a kill leaves.
		if s.note.Temp = filepath.Join(parent, tempPrefix+strings.ToLower(rand.Text()[:8])); filepath.IsAbs(parent) {
			if err = s.save(); err == nil {
				err = os.Mkdir(s.note.Temp, 0o700)
			}
			if err == nil {
				return s.note.Temp, nil
			}
		}
	}
	s.note.Temp = ""
	return "", err
}

// removeTemp leaves alone whatever someone else has put at that path.
func removeTemp(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() && strings.HasPrefix(info.Name(), tempPrefix) && isOurs(info) {
		_ = storage.RemoveTree(path) // The system clears what stays.
	}
}
