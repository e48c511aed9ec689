package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
)

// ErrTooLarge reports a file that is longer than the reader's limit.
var ErrTooLarge = errors.New("the file is too large")

var errNotRegular = errors.New("not a regular file")

// Read returns the content of a regular file of at most limit bytes. It follows
// links, and refuses a folder, FIFO or device without blocking. A missing file
// gives an error that is fs.ErrNotExist.
func Read(path string, limit int64) ([]byte, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if size <= limit {
		// The size is only a hint: the file may be growing.
		content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		if size, err = content.ReadFrom(io.LimitReader(file, min(limit, math.MaxInt64-1)+1)); err != nil {
			return nil, err
		}
		if size <= limit {
			return content.Bytes(), nil
		}
	}
	return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("%w (over %d bytes)", ErrTooLarge, limit)}
}

// openRegular checks the open file, not the path, which could change meanwhile.
func openRegular(path string) (*os.File, int64, error) {
	file, err := openToRead(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	}
	if err != nil {
		_ = file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// Exists says whether anything has that path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
