package script

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"coagent8/execution/internal/delegating"
	"coagent8/execution/result"
	"coagent8/storage"
)

const programFile = "program.json"

// journal is a folder with the script, and a file for each finished call. Files are
// named by what was asked, so the order of a script's calls does not matter.
type journal struct {
	folder string

	mu sync.Mutex
	// unused are the files of earlier runs that this one has not replayed, the oldest first.
	unused []string
}

// entry is a finished call.
type entry struct {
	Result *result.Result `json:"result"`
	// Memo is what its flow needs to go by it again.
	Memo json.RawMessage `json:"memo,omitempty"`
	// Made is a delegation's patch.
	Made delegating.Made `json:"made,omitzero"`
}

// program is empty for a new session.
func (j *journal) program() (kept program) {
	_ = storage.ReadRecord(filepath.Join(j.folder, programFile), &kept) // Without it, the source must be given.
	return kept
}

// open needs the session's lease.
func (j *journal) open(running program) error {
	if err := storage.WriteRecord(filepath.Join(j.folder, programFile), running, storage.WriteOptions{}); err != nil {
		return err
	}
	files, err := os.ReadDir(j.folder)
	for _, file := range files {
		j.unused = append(j.unused, file.Name())
	}
	return err
}

// take finds an entry that still stands. Each serves one call of a run.
func (j *journal) take(key string, stands func(entry) bool) (entry, bool) {
	j.mu.Lock()
	candidates := slices.DeleteFunc(slices.Clone(j.unused), func(name string) bool { return !strings.HasPrefix(name, key) })
	j.mu.Unlock()
	for _, name := range candidates {
		var found entry
		if storage.ReadRecord(filepath.Join(j.folder, name), &found) == nil && found.Result != nil && stands(found) && j.claim(name) {
			return found, true
		}
	}
	return entry{}, false
}

func (j *journal) claim(name string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	before := len(j.unused)
	j.unused = slices.DeleteFunc(j.unused, func(other string) bool { return other == name })
	return len(j.unused) < before
}

// add outlasts a kill. A power cut may cost the last entries, and so a turn, but nothing is wrong for it.
func (j *journal) add(key string, finished entry) error {
	name := fmt.Sprintf("%s-%d-%s.json", key, time.Now().UnixNano(), finished.Result.Handle)
	return storage.WriteRecord(filepath.Join(j.folder, name), finished, storage.WriteOptions{})
}
