package workspace

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxRuleFile is more than any prompt takes of a file, in any encoding.
const maxRuleFile = 256 << 10

// RuleFile is a file of instructions for agents, or a link to one.
type RuleFile struct {
	// Content is at most its first 256 KiB.
	Content []byte
	// Link is where a link leads, from the top. That may be outside.
	Link string
	// Ignored says that it comes from the work tree, and so no tree's id stands for it.
	Ignored bool
}

// RulesAt reads those of the named files that the tree base has. One that it lacks comes
// from the work tree, if base's own ignore rules or the user's cover it, and neither
// the tree changed nor the index has it. So a change cannot supply one.
func (r *Repository) RulesAt(ctx context.Context, base, changed string, names []string) (map[string]RuleFile, error) {
	if err := r.checkTrees(base, changed); err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mayHoldRules(name) })
	local := map[string]RuleFile{}
	for _, name := range names {
		if file, ok := ruleOnDisk(r.root, name); ok && realFolder(r.root, name) == path.Dir(name) {
			file.Ignored = true
			local[name] = file
		}
	}
	// One process reads it all. Only a file's folder tells whether it is a link.
	var objects []string
	for _, folder := range append(slices.Collect(maps.Keys(foldersOf(slices.Values(names)))), "") {
		objects = append(objects, base+":"+folder)
	}
	folders := len(objects)
	for _, name := range names {
		objects = append(objects, base+":"+name)
	}
	wanted := len(objects)
	for name := range local {
		objects = append(objects, changed+":"+name)
	}
	tracked := len(objects)
	for _, folder := range append(slices.Collect(maps.Keys(foldersOf(maps.Keys(local)))), ".") {
		objects = append(objects, base+":"+path.Join(folder, ignoreFile))
	}
	found, listings, ignores := map[string]RuleFile{}, map[string][]byte{}, map[string]string{}
	onDisk := slices.Collect(maps.Keys(local))
	read := func(i int, id, kind string, content io.Reader) error {
		name := path.Clean(objects[i][len(base)+1:])
		data, err := io.ReadAll(io.LimitReader(content, maxIgnoreFile))
		switch {
		case i < folders:
			listings[name] = data
		case i < tracked:
			delete(local, name)
			if raw, _ := hex.DecodeString(id); i < wanted && kind == "blob" { // Git wrote the id.
				found[name] = RuleFile{Content: data[:min(len(data), maxRuleFile)]}
				if bytes.Contains(listings[path.Dir(name)], append([]byte("120000 "+path.Base(name)+"\x00"), raw...)) {
					found[name] = r.ruleLink(name, string(data))
				}
			}
		case kind == "blob":
			ignores[name] = string(data)
		}
		return err
	}
	var indexed map[string]bool
	err := together(func() error { return r.bare.readObjects(ctx, objects, read) }, func() (err error) {
		indexed, err = r.indexed(ctx, onDisk)
		return err
	})
	maps.DeleteFunc(local, func(name string, _ RuleFile) bool { return indexed[strings.ToLower(name)] })
	if err != nil || len(local) == 0 {
		return found, err
	}
	ignored, err := r.ignoredUnder(ctx, ignores, slices.Collect(maps.Keys(local)))
	for _, name := range ignored {
		found[name] = local[name]
	}
	return found, err
}

// ignoredUnder picks the names that Git would ignore if the work tree had
// these ignore files, and no others.
func (r *Repository) ignoredUnder(ctx context.Context, ignores map[string]string, names []string) ([]string, error) {
	folder, err := os.MkdirTemp(r.temp, "ignores-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	for name, content := range ignores {
		if err := createFile(filepath.Join(folder, name), strings.NewReader(content), 0o600); err != nil {
			return nil, err
		}
	}
	var asked []string
	for _, name := range names {
		asked = append(asked, "./"+name)
	}
	there := r.user.with("GIT_DIR", r.gitDir).with("GIT_WORK_TREE", folder)
	there.dir = folder
	ignored, err := there.onPaths(ctx, asked, "check-ignore", "--no-index")
	if matchedNothing(err) {
		return nil, nil
	}
	isIgnored := setOf(nulSeparated(ignored))
	return slices.DeleteFunc(names, func(name string) bool { return !isIgnored["./"+name] }), err
}

// indexed has, in lower case, those of the names that the index has in any case. Where the
// file system folds case, a tracked claude.md opens as CLAUDE.md.
func (r *Repository) indexed(ctx context.Context, names []string) (map[string]bool, error) {
	var all string
	for some := range slices.Chunk(names, 50) {
		args := []string{"ls-files", "-z", "--"}
		for _, name := range some {
			args = append(args, ":(literal,icase)"+name)
		}
		listed, err := r.user.with("GIT_INDEX_FILE", r.index).run(ctx, args...)
		if all += listed; err != nil {
			return nil, err
		}
	}
	return setOf(nulSeparated(strings.ToLower(all))), nil
}

// RulesIn reads those of the named files that a folder has now. It runs no Git.
func RulesIn(root string, names []string) map[string]RuleFile {
	found := map[string]RuleFile{}
	for _, name := range names {
		if !mayHoldRules(name) {
			continue
		}
		if folder := realFolder(root, name); folder == path.Dir(name) {
			if file, ok := ruleOnDisk(root, name); ok {
				found[name] = file
			}
		} else if folder != "" {
			found[name] = RuleFile{Link: path.Join(folder, path.Base(name))}
		}
	}
	return found
}

// mayHoldRules keeps a link or an import from leading outside, into .git or to a secret.
func mayHoldRules(name string) bool {
	clean, ok := treePath(name)
	return ok && clean == name && filepath.IsLocal(name) && !looksSecret(name) &&
		!slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(name)), "/"), ".git")
}

// realFolder is the folder of a file, from root, once links are followed. It is "" if there is none.
func realFolder(root, name string) string {
	folder, err := filepath.EvalSymlinks(filepath.Join(root, path.Dir(name)))
	if err == nil {
		folder, _ = filepath.Rel(root, folder) // On another drive there is none.
	}
	return filepath.ToSlash(folder)
}

// ruleOnDisk passes over what it cannot read, as a CLI does.
func ruleOnDisk(root, name string) (RuleFile, bool) {
	full := filepath.Join(root, name)
	if target, err := os.Readlink(full); err == nil {
		return layout{root: root}.ruleLink(name, target), true
	}
	if !stateOf(root, name).mode.IsRegular() {
		return RuleFile{}, false
	}
	file, err := os.OpenInRoot(root, name)
	if err != nil {
		return RuleFile{}, false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxRuleFile))
	return RuleFile{Content: content}, err == nil
}

func (l layout) ruleLink(name, target string) RuleFile {
	if !filepath.IsAbs(target) {
		return RuleFile{Link: path.Join(path.Dir(name), filepath.ToSlash(target))}
	}
	inside, _ := filepath.Rel(l.root, target) // On another drive it leads nowhere.
	return RuleFile{Link: filepath.ToSlash(inside)}
}

// Messages gives the short id and message of the latest commits in from..to, newest
// first. With no from, that is all of to's history.
func (r *Repository) Messages(ctx context.Context, from, to string, limit int) ([]string, error) {
	if to == "" || from == to {
		return nil, nil
	}
	args := []string{"rev-list", "--max-count=" + strconv.Itoa(limit), "--encoding=UTF-8", "--no-commit-header", "--format=%h %B%x00", "--end-of-options", to}
	if from != "" {
		args = append(args, "^"+from)
	}
	output, err := r.user.run(ctx, append(args, "--")...)
	messages := nulSeparated(strings.TrimSpace(output))
	for i, message := range messages {
		messages[i] = strings.TrimSpace(message)
	}
	return messages, err
}
