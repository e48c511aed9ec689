//go:build !darwin

package mirror

import "os"

// clone leaves it to io.Copy, which on Linux shares blocks where the file system can.
func clone(*os.File, string) bool { return false }
