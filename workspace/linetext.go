package workspace

import (
	"context"
	"io"
	"strings"

	"coagent8/internal/jsonc"
)

// Texts returns the lines of those paths that are files of a tree, by path as given.
func (r *Repository) Texts(ctx context.Context, tree string, paths []string) (map[string][]string, error) {
	if err := r.checkTrees(tree); err != nil {
		return nil, err
	}
	var names, asked []string
	for _, given := range paths {
		if name, ok := treePath(given); ok {
			names, asked = append(names, tree+":"+name), append(asked, given)
		}
	}
	const most = 16 << 20
	texts := map[string][]string{}
	return texts, r.bare.readObjects(ctx, names, func(i int, _, kind string, content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, most))
		if kind == "blob" {
			texts[asked[i]] = strings.Split(jsonc.FromUTF16(data), "\n")
		}
		return err
	})
}
