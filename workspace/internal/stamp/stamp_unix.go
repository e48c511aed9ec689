//go:build !windows

package stamp

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

func inspect(path string) (found Stamp, accessed int64, err error) {
	var stat unix.Stat_t
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Lstat(path, &stat)
	}
	if err != nil {
		return Stamp{}, 0, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	mode := fs.FileMode(stat.Mode) & fs.ModePerm
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return Stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino, mode}, stat.Atim.Nano(), nil
}
