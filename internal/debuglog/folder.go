package debuglog

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"coagent8/internal/text"
)

const (
	// maxFiles bounds the folder, since each file is bounded.
	maxFiles     = 32
	maxNameBytes = 40
)

// Open starts a log in folder, whose file's name includes name, and removes the
// oldest logs there. It returns nil if no file can be made.
func Open(folder, name string) *Log {
	if os.MkdirAll(folder, 0o700) != nil {
		return nil
	}
	name = text.Head(regexp.MustCompile(`[^\w-]`).ReplaceAllString(name, "-"), maxNameBytes)
	file, err := os.CreateTemp(folder, time.Now().Format("20060102-150405-")+name+"-*.log")
	if err != nil {
		return nil
	}
	prune(folder, filepath.Base(file.Name()))
	return &Log{path: file.Name(), file: file, hidden: map[string]bool{}}
}

// prune goes by the last write, so that a long call's log outlives short ones.
func prune(folder, opened string) {
	ours := regexp.MustCompile(`^\d{8}-\d{6}-[\w-]*-\d+\.log$`)
	entries, _ := os.ReadDir(folder)
	var others []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != opened && ours.MatchString(entry.Name()) {
			others = append(others, info)
		}
	}
	slices.SortFunc(others, func(a, b os.FileInfo) int {
		if order := b.ModTime().Compare(a.ModTime()); order != 0 {
			return order
		}
		return strings.Compare(b.Name(), a.Name())
	})
	for _, old := range others[min(maxFiles-1, len(others)):] {
		_ = os.Remove(filepath.Join(folder, old.Name()))
	}
}
