package mirror

import (
	"io/fs"
	"os"
	"time"

	"coagent8/workspace/internal/stamp"
)

func open(at stamp.Place, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(at.Path, flag, mode)
}

func setModified(at stamp.Place, modified time.Time) error {
	return os.Chtimes(at.Path, time.Time{}, modified)
}
