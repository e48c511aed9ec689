package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"coagent8/internal/proc"
)

// filtered picks the paths that the user's own attributes give to a filter, and names it.
// Filters run only in the user's work tree, with content on a pipe: in the
// checkout, one defined as `sh ./clean.sh` would run the worker's script.
func (c *Checkout) filtered(ctx context.Context, paths []string) (map[string]string, error) {
	if len(c.record.Filters) == 0 {
		return nil, nil
	}
	filters, err := c.repository.user.attributes(ctx, paths, "filter")
	maps.DeleteFunc(filters, func(_, filter string) bool { return !slices.Contains(c.record.Filters, filter) })
	return filters, err
}

func (l listing) paths() []string { return slices.Sorted(maps.Keys(l)) }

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
	filters, err := c.filtered(ctx, files.paths())
	if err != nil {
		return nil, err
	}
	large, others, prints := listing{}, listing{}, map[string]string{}
	for path, filter := range filters {
		if fingerprint := c.fingerprint(path, files[path]); c.record.Smudged[fingerprint] {
			prints[path] = fingerprint
		}
		// A file that stayed a pointer may have been fetched since.
		if filter == lfsFilter && (prints[path] == "" || stateOf(c.Dir, path).size < maxPointer) {
			large[path] = files[path]
		} else if prints[path] == "" {
			others[path] = files[path]
		}
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	pointers, err := c.repository.pointersAmong(ctx, large)
	if err != nil {
		return nil, err
	}
	for path, p := range pointers {
		if prints[path] == "" || stateOf(c.Dir, path).size != p.size {
			if prints[path], err = "", c.repository.fill(ctx, c.repository.user, root, path, p); err != nil {
				return nil, err
			}
		}
	}
	if err := c.runFilters(ctx, root, others); err != nil {
		return nil, err
	}
	c.record.Smudged = map[string]bool{}
	for path := range filters {
		if prints[path] == "" {
			prints[path] = c.fingerprint(path, files[path])
		}
		c.record.Smudged[prints[path]] = prints[path] != ""
	}
	return slices.Sorted(maps.Keys(filters)), nil
}

// runFilters has one Git write all the files, so that a filter which can serve many starts once.
func (c *Checkout) runFilters(ctx context.Context, root *os.Root, files listing) error {
	if len(files) == 0 {
		return nil
	}
	index, err := c.repository.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return err
	}
	index = index.dense()
	if err := index.setEntries(ctx, files); err != nil {
		return err
	}
	aside := filepath.Join(filepath.Dir(index.env.Get("GIT_INDEX_FILE")), "files")
	if _, err := index.onPaths(ctx, files.paths(), "checkout-index", "--prefix="+filepath.ToSlash(aside)+"/"); err != nil {
		return err
	}
	for path := range files {
		if err := overwriteFrom(root, path, filepath.Join(aside, path)); err != nil {
			return err
		}
	}
	return nil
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

// hashLFS stores LFS files of the checkout, and returns the ids of their pointers.
func (s *survey) hashLFS(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	hasher := s.repository.bare
	hasher.dir = s.scratch
	var names strings.Builder
	for i, path := range paths {
		text, err := s.repository.takeIn(s.onDisk(path))
		if err != nil {
			return nil, err
		}
		name := "pointer-" + strconv.Itoa(i)
		if err := os.WriteFile(filepath.Join(s.scratch, name), text, 0o600); err != nil {
			return nil, err
		}
		names.WriteString(name + "\n")
	}
	output, err := hasher.execute(ctx, proc.RunOptions{Stdin: strings.NewReader(names.String())}, []string{"hash-object", "-w", "--no-filters", "--stdin-paths"})
	ids := strings.Fields(output)
	if err == nil && len(ids) != len(paths) {
		return nil, unexpectedOutput("hash-object")
	}
	return ids, err
}
