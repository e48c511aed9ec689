package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"coagent8/internal/proc"
)

const parallelFilters = 4

// filtered picks the paths that the user's own attributes give to a filter.
// Filters run only in the user's work tree, with content on a pipe: in the
// checkout, one defined as `sh ./clean.sh` would run the worker's script.
func (c *Checkout) filtered(ctx context.Context, paths []string) ([]string, error) {
	if len(c.record.Filters) == 0 {
		return nil, nil
	}
	filters, err := c.repository.user.attributes(ctx, paths, "filter")
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !slices.Contains(c.record.Filters, filters[path]) }), err
}

// smudge gives filtered files the content that the user would see, and lists them.
func (c *Checkout) smudge(ctx context.Context) ([]string, error) {
	if len(c.record.Filters) == 0 {
		return nil, nil
	}
	files, err := c.control(c.Dir).listIndex(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(_ string, file stored) bool { return !file.isFile() })
	paths, err := c.filtered(ctx, slices.Sorted(maps.Keys(files)))
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	prints := make([]string, len(paths))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelFilters)
	for i, path := range paths {
		group.Go(func() error {
			if prints[i] = c.fingerprint(path, files[path]); c.record.Smudged[prints[i]] {
				return nil
			}
			target, err := root.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
			if err != nil {
				return err
			}
			_, err = c.repository.user.execute(running, proc.RunOptions{Stdout: target, MaxStdout: -1},
				[]string{"cat-file", "--filters", "--path=" + path, files[path].id})
			err = errors.Join(err, target.Close())
			prints[i] = c.fingerprint(path, files[path])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c.record.Smudged = map[string]bool{}
	for _, fingerprint := range prints {
		c.record.Smudged[fingerprint] = fingerprint != ""
	}
	return paths, nil
}

// fingerprint ties a file's content to its path and blob, or is "". Cleaning it
// again would not show that it is untouched: a cipher may never repeat itself.
func (c *Checkout) fingerprint(path string, file stored) string {
	return digestOf(filepath.Join(c.Dir, path), path+"\x00"+file.id)
}

func digestOf(path, salt string) string {
	source, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer source.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, io.MultiReader(strings.NewReader(salt), source)); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// hashAs stores a file of the checkout as g would store one at that path.
func (c *Checkout) hashAs(ctx context.Context, g git, path string) (string, error) {
	source, err := os.Open(filepath.Join(c.Dir, path))
	if err != nil {
		return "", err
	}
	defer source.Close()
	id, err := g.execute(ctx, proc.RunOptions{Stdin: source, MaxStdout: maxListing}, []string{"hash-object", "-w", "--stdin", "--path=" + path})
	return strings.TrimSpace(id), err
}
