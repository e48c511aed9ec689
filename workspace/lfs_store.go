package workspace

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
)

// maxPointer is the limit that the specification of Git LFS sets.
const maxPointer = 1024

// pointer stands in a tree for a file whose content Git LFS keeps. We read and write
// these ourselves, since Git LFS fetches what it lacks and is slow to start.
type pointer struct {
	text     []byte
	sum      string
	size     int64
	extended bool
	// id is that of the blob, if it was read from one.
	id string
}

var pointerForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n((?:ext-.*\n)*)oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)
})

func parsePointer(text []byte) (pointer, bool) {
	parts := pointerForm().FindSubmatch(text)
	if parts == nil || len(text) >= maxPointer {
		return pointer{}, false
	}
	size, err := strconv.ParseInt(string(parts[3]), 10, 64)
	return pointer{text: text, sum: string(parts[2]), size: size, extended: len(parts[1]) > 0}, err == nil
}

func (p pointer) in(store string) string {
	return filepath.Join(store, "objects", p.sum[:2], p.sum[2:4], p.sum)
}

func (p pointer) isIn(store string) bool {
	info, err := os.Stat(p.in(store))
	return err == nil && info.Mode().IsRegular() && info.Size() == p.size
}

// pointersAmong reads those of the files that are pointers.
func (r *Repository) pointersAmong(ctx context.Context, files listing) (map[string]pointer, error) {
	paths, pointers := files.paths(), map[string]pointer{}
	ids := make([]string, len(paths))
	for i, path := range paths {
		ids[i] = files[path].id
	}
	err := r.bare.readObjects(ctx, ids, func(i int, id, _ string, content io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(content, maxPointer))
		if p, ok := parsePointer(text); ok {
			p.id = id
			pointers[paths[i]] = p
		}
		return err
	})
	return pointers, err
}

// fill overwrites a file with a pointer's content, or with the pointer if that is not on this machine.
func (r *Repository) fill(ctx context.Context, g git, root *os.Root, name string, p pointer) error {
	for _, store := range []string{r.ownLFS(), r.usersLFS()} {
		switch {
		case !p.isIn(store):
		case p.extended:
			return r.fillExtended(ctx, g, root, name, p)
		default:
			return overwriteFrom(root, name, p.in(store))
		}
	}
	return overwrite(root, name, bytes.NewReader(p.text))
}

// fillExtended leaves it to Git LFS to run the user's extensions. With the content
// in our store, it has nothing to fetch.
func (r *Repository) fillExtended(ctx context.Context, g git, root *os.Root, name string, p pointer) error {
	if err := p.copyBetween(r.usersLFS(), r.ownLFS()); err != nil {
		return err
	}
	return g.with(lfsSkipVariable, "0").stream(ctx, nil, func(content *bufio.Reader) error { return overwrite(root, name, content) },
		"cat-file", "--filters", "--path="+name, p.id)
}

func overwriteFrom(root *os.Root, name, path string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	return overwrite(root, name, source)
}

func overwrite(root *os.Root, name string, content io.Reader) error {
	target, err := root.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, content)
	return errors.Join(err, target.Close())
}

// takeIn puts a file's content into our store, and returns what a tree has for it.
func (r *Repository) takeIn(path string) ([]byte, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	start, err := io.ReadAll(io.LimitReader(source, maxPointer))
	if _, isPointer := parsePointer(start); err != nil || isPointer || len(start) == 0 {
		return start, err
	}
	p, err := storeLFS(r.ownLFS(), io.MultiReader(bytes.NewReader(start), source))
	return p.text, err
}

// copyBetween copies content that only the first store has.
func (p pointer) copyBetween(from, to string) error {
	if !p.isIn(from) || p.isIn(to) {
		return nil
	}
	source, err := os.Open(p.in(from))
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = storeLFS(to, source)
	return err
}

func storeLFS(store string, content io.Reader) (p pointer, err error) {
	temporary := filepath.Join(store, "tmp", rand.Text())
	if err := os.MkdirAll(filepath.Dir(temporary), 0o777); err != nil {
		return p, err
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return p, err
	}
	defer os.Remove(temporary)
	sum := sha256.New()
	p.size, err = io.Copy(io.MultiWriter(file, sum), content)
	p.sum = fmt.Sprintf("%x", sum.Sum(nil))
	p.text = fmt.Appendf(nil, "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.sum, p.size)
	if err := errors.Join(err, file.Sync(), file.Close(), os.MkdirAll(filepath.Dir(p.in(store)), 0o777)); err != nil {
		return p, err
	}
	return p, os.Rename(temporary, p.in(store))
}
