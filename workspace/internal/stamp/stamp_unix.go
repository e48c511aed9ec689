//go:build !windows

package stamp

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// At gives the arguments of a system call such as openat.
func (p Place) At() (folder int, name string) {
	if p.Folder == nil {
		return unix.AT_FDCWD, p.Path
	}
	return int(p.Folder.Fd()), filepath.Base(p.Path)
}

func inspect(p Place) (found Stamp, accessed int64, err error) {
	folder, name := p.At()
	var stat unix.Stat_t
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return Stamp{}, 0, &fs.PathError{Op: "lstat", Path: p.Path, Err: err}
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
