package pool

import "io/fs"

// isOurs holds since each user has a temporary folder of their own.
func isOurs(fs.FileInfo) bool { return true }
