package sessions

import (
	"os"
	"path/filepath"
)

// GoneWorkspace returns the workspace of a session if that folder no longer exists, and else "".
func (s *Store) GoneWorkspace(handle string) string {
	if checkHandle(handle) != nil {
		return ""
	}
	shelves, _ := os.ReadDir(s.folder) // With none, the session is simply unknown.
	for _, shelf := range shelves {
		if record, err := s.at(filepath.Join(s.folder, shelf.Name()), handle).record(); err == nil && !exists(record.Workspace) {
			return record.Workspace
		}
	}
	return ""
}
