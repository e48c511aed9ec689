package workspace

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"coagent8/internal/contract"
	"coagent8/storage"
)

const maxPath = 4096

// ReadFile returns a file of a tree. The error is fs.ErrNotExist if there is no
// such file, and storage.ErrTooLarge past limit. A link gives its target's name.
func (r *Repository) ReadFile(ctx context.Context, tree, path string, limit int) ([]byte, error) {
	if err := r.checkTrees(tree); err != nil {
		return nil, err
	}
	absent := &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	name, ok := treePath(path)
	if !ok {
		return nil, absent
	}
	// cat-file alone would not tell an absent file from an object that is lost.
	listed, err := r.bare.with("GIT_LITERAL_PATHSPECS", "1").run(ctx, "ls-tree", "-z", "--long", tree, "--", name)
	if err != nil {
		return nil, err
	}
	entry := strings.Fields(listed) // mode, type, id, size, name
	if len(entry) < 4 || entry[1] != "blob" {
		return nil, absent
	}
	if size, _ := strconv.Atoi(entry[3]); size > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: storage.ErrTooLarge}
	}
	content, err := r.bare.run(ctx, "cat-file", "blob", entry[2])
	if err != nil {
		return nil, err
	}
	return []byte(content), nil
}

// Lines counts the lines of those paths that are files of a tree. Any string may
// be given; the keys are the paths as given.
func (r *Repository) Lines(ctx context.Context, tree string, paths []string) (map[string]int, error) {
	if err := r.checkTrees(tree); err != nil {
		return nil, err
	}
	var names []string
	spellings := map[string][]string{}
	for _, given := range paths {
		if name, ok := treePath(given); ok {
			name = tree + ":" + name
			if spellings[name] == nil {
				names = append(names, name)
			}
			spellings[name] = append(spellings[name], given)
		}
	}
	counts := map[string]int{}
	err := r.bare.readObjects(ctx, names, func(i int, _, kind string, content io.Reader) error {
		if kind != "blob" {
			return nil
		}
		var counter lineCounter
		_, err := io.Copy(&counter, content)
		for _, given := range spellings[names[i]] {
			counts[given] = counter.lines
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return counts, nil
}

// lineCounter counts a last line that has no line break too.
type lineCounter struct{ breaks, lines int }

func (c *lineCounter) Write(chunk []byte) (int, error) {
	if len(chunk) > 0 {
		c.breaks += bytes.Count(chunk, []byte{'\n'})
		if c.lines = c.breaks; chunk[len(chunk)-1] != '\n' {
			c.lines++
		}
	}
	return len(chunk), nil
}

// treePath cleans a path, and says whether a tree could hold it.
func treePath(given string) (string, bool) {
	name := path.Clean(given)
	first, _, _ := strings.Cut(name, "/")
	return name, len(name) <= maxPath && first != "" && first != "." && first != ".." && !strings.Contains(name, "\x00")
}

func (r *Repository) checkTrees(ids ...string) error {
	for _, id := range ids {
		if len(id) != len(r.emptyTree()) || !isHex(id) {
			return contract.BadArgument("%q is not the id of a tree in this repository.", id)
		}
	}
	return nil
}

// readObjects visits those of the named objects that exist, as they stream from
// one process. visit need not read all of the content.
func (g git) readObjects(ctx context.Context, names []string, visit func(i int, id, kind string, content io.Reader) error) error {
	if len(names) == 0 {
		return nil
	}
	return g.stream(ctx, nulTerminated(names), func(output *bufio.Reader) error {
		for i, name := range names {
			header, err := output.ReadString('\n')
			// A name that is not found comes back as it was sent, line breaks and all.
			if start, _, broken := strings.Cut(name, "\n"); broken && header == start+"\n" {
				for range strings.Count(name, "\n") {
					_, err = output.ReadString('\n')
				}
				header = name + " missing\n"
			}
			if err != nil {
				return unexpectedOutput("cat-file")
			}
			if header == name+" missing\n" || header == name+" ambiguous\n" || strings.HasSuffix(header, " submodule\n") {
				continue
			}
			var id, kind string
			var size int64
			if _, err := fmt.Sscanf(header, "%s %s %d", &id, &kind, &size); err != nil {
				return unexpectedOutput("cat-file")
			}
			content := &io.LimitedReader{R: output, N: size}
			if err := visit(i, id, kind, content); err != nil {
				return err
			}
			if _, err := io.CopyN(io.Discard, output, content.N+1); err != nil {
				return unexpectedOutput("cat-file")
			}
		}
		return nil
	}, "cat-file", "--batch", "-z")
}
