package mirror

import (
	"io/fs"
	"os"
)

func open(path string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}
