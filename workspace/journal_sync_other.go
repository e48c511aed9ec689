//go:build !linux

package workspace

import (
	"errors"
	"os"
)

// syncsInBulk is false: only Linux can wait for a whole file system.
func syncsInBulk(*os.Root, int) bool { return false }

func syncAll(*os.Root) error { return errors.ErrUnsupported }
