package wire

import (
	"errors"
	"os"
	"path/filepath"

	"coagent8/internal/contract"
)

// A Temp is a folder outside the checkout in which a worker's commands may
// write. The system's own will not do: the user's repository may be in there.
type Temp string

// NewTemp makes the folder in a turn's scratch folder. Its path holds no link.
func NewTemp(scratch string) (Temp, error) {
	dir, err := filepath.EvalSymlinks(scratch)
	if !filepath.IsAbs(scratch) {
		err = errors.New("the turn has no private folder")
	}
	if dir = filepath.Join(dir, "tmp"); err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", contract.Errorf(contract.SandboxUnavailable,
			"The worker's temporary folder could not be made: %v. Check the free space and permissions of the data folder.", err)
	}
	return Temp(dir), nil
}
