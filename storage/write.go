// Package storage is the one way to read, write and lock a file, on Linux,
// macOS and Windows. Its errors are plain ones that name the path; callers give
// them a code.
package storage

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	privateFile   fs.FileMode = 0o600
	privateFolder fs.FileMode = 0o700
	maxLinks                  = 40
)

// WriteOptions says how a file is written. The zero value suits private state
// that can be rebuilt.
type WriteOptions struct {
	// Durable syncs the file and its folder, so that the write survives a power
	// loss. Without it nothing is synced, and a power loss may leave the file
	// damaged.
	Durable bool
	// Mode is the file's permissions, whatever the umask; 0 means 0600.
	Mode fs.FileMode
	// UserFile writes through symbolic links and keeps an existing file's mode.
	// Without it a link is replaced.
	UserFile bool
}

// Write replaces the file at path atomically: a reader sees the old content or
// the new. Missing folders are made, private to the user.
func Write(path string, data []byte, options WriteOptions) error {
	mode := cmp.Or(options.Mode, privateFile)
	if options.UserFile {
		target, existing, err := followLinks(path)
		if err != nil {
			return err
		}
		path = target
		if existing != nil {
			if !existing.Mode().IsRegular() {
				return &fs.PathError{Op: "write", Path: path, Err: errNotRegular}
			}
			mode = existing.Mode().Perm()
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), privateFolder); err != nil {
		return err
	}
	if options.Durable {
		return replaceDurably(path, data, mode)
	}
	return replace(path, data, mode, false)
}

// followLinks returns where a chain of links ends and what is there, if
// anything. Unlike filepath.EvalSymlinks, it accepts a dangling link.
func followLinks(path string) (string, fs.FileInfo, error) {
	for range maxLinks {
		// Resolve the folder before cleaning the path: ".." after a linked folder
		// is relative to the link's target.
		folder, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(cmp.Or(folder, ".")); err == nil {
			path = filepath.Join(resolved, name)
		}
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return path, nil, nil
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, info, err
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return "", nil, &fs.PathError{Op: "write", Path: path, Err: errors.New("too many levels of symbolic links")}
}

// replace writes a hidden file beside path and renames it into place.
func replace(path string, data []byte, mode fs.FileMode, sync bool) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".coagent8-*.tmp")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil {
		err = temp.Chmod(mode)
	}
	if err == nil && sync {
		err = temp.Sync()
	}
	if err = cmp.Or(err, temp.Close()); err == nil {
		err = rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // The first failure is the one to report.
	}
	return err
}
