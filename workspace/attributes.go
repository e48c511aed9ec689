package workspace

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/proc"
)

const maxAttributes = 4 << 20

// baseAttribute reads one attribute as a tree's own .gitattributes files set it, so that a
// change has no say in it.
type baseAttribute struct {
	name string
	// files could apply, and objects names them in the tree.
	files, objects []string
	// entries are those that exist, and used says that one of them has the name.
	entries []string
	used    bool
}

func newBaseAttribute(name, tree string, paths []string) *baseAttribute {
	files := map[string]bool{}
	for _, name := range paths {
		for _, ok := treePath(name); ok && name != "."; {
			name = path.Dir(name)
			files[path.Join(name, ".gitattributes")] = true
		}
	}
	a := &baseAttribute{name: name, files: slices.Sorted(maps.Keys(files))}
	for _, file := range a.files {
		a.objects = append(a.objects, tree+":"+file)
	}
	return a
}

// visit is for readObjects, on a list that starts with objects.
func (a *baseAttribute) visit(n int, id, kind string, content io.Reader) error {
	rules, err := io.ReadAll(io.LimitReader(content, maxAttributes))
	if kind == "blob" {
		a.entries, a.used = append(a.entries, "100644 "+id+"\t"+a.files[n]), a.used || bytes.Contains(rules, []byte(a.name))
	}
	return err
}

// values asks Git through an index that holds only the attribute files, since
// `check-attr --source` needs Git 2.40.
func (a *baseAttribute) values(ctx context.Context, r *Repository, paths []string) (map[string]string, error) {
	if !a.used {
		return nil, nil
	}
	folder, err := os.MkdirTemp(r.temp, "index-")
	if err != nil {
		return nil, err
	}
	index := r.bare.with("GIT_INDEX_FILE", filepath.Join(folder, "index"))
	defer discardIndex(index)
	if _, err := index.execute(ctx, proc.RunOptions{Stdin: nulTerminated(a.entries)}, []string{"update-index", "-z", "--index-info"}); err != nil {
		return nil, err
	}
	output, err := index.execute(ctx, proc.RunOptions{Stdin: nulTerminated(paths), MaxStdout: maxListing}, []string{"check-attr", "--cached", "-z", "--stdin", a.name})
	if err != nil {
		return nil, err
	}
	fields := strings.Split(output, "\x00") // path, attribute, value
	if len(fields) != 3*len(paths)+1 {
		return nil, unexpectedOutput("check-attr")
	}
	values := map[string]string{}
	for i, name := range paths {
		values[name] = fields[3*i+2]
	}
	return values, nil
}
