package workspace

import (
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	projects "coagent8/internal/project"
	"coagent8/workspace/internal/ignored"
	"coagent8/workspace/internal/relocate"
)

const (
	maxManifest = 1 << 20
	linkMode    = "120000"
)

// linkSiblings lets `../dep` resolve from the checkout, if the base or a command names
// it. A change cannot open a way out for itself: what only it names is returned.
func (f *Furnished) linkSiblings(ctx context.Context, files, base listing) (left []ignored.Left, err error) {
	named, err := f.siblingsIn(ctx, base, nil)
	if err != nil {
		return nil, err
	}
	f.addSiblings(named, f.order.Folder, strings.Join(f.order.Commands, "\n")+"\n"+f.order.Prepare)
	for _, sibling := range slices.Sorted(maps.Keys(named)) {
		if link := filepath.Join(f.Dir, sibling); strings.HasPrefix(link, f.order.Home+string(filepath.Separator)) {
			if err := os.Symlink(filepath.Join(f.move.From, sibling), link); err != nil {
				left = append(left, ignored.Left{Name: sibling, Reason: "no link to it could be made"})
			}
		}
	}
	added, err := f.siblingsIn(ctx, files, base)
	for _, sibling := range slices.Sorted(maps.Keys(added)) {
		if !named[sibling] {
			left = append(left, ignored.Left{Name: sibling, Reason: "only the change names it"})
		}
	}
	return left, err
}

// siblingsIn reads the manifests and links of a tree, less those that known has too.
func (f *Furnished) siblingsIn(ctx context.Context, files, known listing) (map[string]bool, error) {
	var names, ids []string
	for name, file := range files {
		if file != known[name] && (file.mode == linkMode || file.isFile() && namesFolders(path.Base(name))) {
			names, ids = append(names, name), append(ids, file.id)
		}
	}
	named := map[string]bool{}
	return named, f.repository.bare.readObjects(ctx, ids, func(i int, _, _ string, content io.Reader) error {
		manifest, err := io.ReadAll(io.LimitReader(content, maxManifest))
		f.addSiblings(named, path.Dir(names[i]), string(manifest))
		return err
	})
}

func namesFolders(file string) bool {
	return projects.IsManifest(file) || strings.HasPrefix(file, "requirements") || strings.HasPrefix(file, "tsconfig") ||
		slices.Contains([]string{"go.work", "pnpm-workspace.yaml", "settings.gradle", "settings.gradle.kts", "Makefile", "CMakeLists.txt", "setup.cfg"}, file)
}

// addSiblings notes each as "../name" or "../../name", from the top.
func (f *Furnished) addSiblings(named map[string]bool, folder, content string) {
	if !strings.Contains(content, "..") {
		return
	}
	root := f.move.From
	for _, word := range relocate.Words(strings.ReplaceAll(content, `\`, "/")) {
		start := strings.Index(word, "../")
		if start < 0 {
			continue
		}
		relative, _ := filepath.Rel(root, filepath.Join(root, folder, word[start:]))
		parts := strings.Split(filepath.ToSlash(relative), "/")
		up := slices.IndexFunc(parts, func(part string) bool { return part != ".." })
		if up < 1 || up > 2 || strings.HasPrefix(parts[up], ".") {
			continue
		}
		sibling := path.Join(parts[:up+1]...)
		target, err := filepath.EvalSymlinks(filepath.Join(root, sibling))
		if err == nil && !within(target, root) && !within(root, target) && !within(target, f.order.Home) {
			named[sibling] = true
		}
	}
}
