package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"
)

// modified is every file's time, so that the same input gives the same checksum.
var modified = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// file is a copy of the file at from, or else a document as JSON.
type file struct {
	name       string
	from       string
	document   any
	executable bool
}

func (f file) content() ([]byte, error) {
	if f.document == nil {
		return os.ReadFile(f.from)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(f.document)
	return text.Bytes(), err
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// tarball packs files as `npm pack` does.
func tarball(files []file) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		content, err := f.content()
		if err != nil {
			return nil, err
		}
		header := tar.Header{Name: "package/" + f.name, Mode: int64(f.mode()), Size: int64(len(content)), ModTime: modified}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

func zipped(files []file) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range files {
		content, err := f.content()
		if err != nil {
			return nil, err
		}
		header := zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode())
		entry, err := archive.CreateHeader(&header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}
