package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const (
	lfsFilter       = "lfs"
	lfsSkipVariable = "GIT_LFS_SKIP_SMUDGE"
	// lfsDetour goes before a command of Git LFS. In the user's Git directory it would
	// store content, install hooks and edit the configuration, even to clean a file.
	lfsDetour = `export GIT_DIR="$COAGENT8_LFS_DIR" GIT_CONFIG_PARAMETERS="$COAGENT8_LFS_SETTINGS"; `
)

// lfs is how the user has set up Git LFS.
type lfs struct {
	// commands are those of its filter, by setting. Without any, LFS is off.
	commands map[string]string
	storage  string
	// extended says that programs of the user's transform the content.
	extended bool
}

func readLFS(ctx context.Context, user git) (lfs, error) {
	listed, err := user.run(ctx, "config", "-z", "--get-regexp", `^(filter\.lfs\.(clean|smudge|process)|lfs\.(storage|extension\..*))$`)
	if err != nil && !matchedNothing(err) {
		return lfs{}, err
	}
	found := lfs{commands: map[string]string{}}
	for _, setting := range nulSeparated(listed) {
		switch key, value, _ := strings.Cut(setting, "\n"); {
		case key == "lfs.storage":
			found.storage = value
		case strings.HasPrefix(key, "lfs."):
			found.extended = true
		case value == "":
			delete(found.commands, key)
		default:
			found.commands[key] = value
		}
	}
	return found, nil
}

func (r *Repository) commonDir() string { return filepath.Dir(r.info) }

// ownLFS is inside our object store, and so lasts as long as the pointers do.
func (r *Repository) ownLFS() string { return filepath.Join(r.objects, "lfs") }

func (r *Repository) usersLFS() string { return fromRoot(r.commonDir(), cmp.Or(r.lfs.storage, "lfs")) }

// divertLFS has every Git LFS that the user's context starts work in a Git directory
// of ours, and fetch nothing.
func (r *Repository) divertLFS() error {
	if len(r.lfs.commands) == 0 {
		return nil
	}
	dir := filepath.Join(r.temp, "lfs")
	if err := r.makeBare(dir); err != nil {
		return err
	}
	config, err := os.OpenFile(filepath.Join(dir, "config"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = config.WriteString("[lfs]\nrepositoryformatversion = 0\n")
	settings := []string{"lfs.storage=" + r.ownLFS(), "core.hooksPath=" + filepath.Join(dir, "hooks")}
	if r.lfs.extended {
		settings = append([]string{"include.path=" + filepath.Join(r.commonDir(), "config")}, settings...)
	}
	r.user = r.user.with(lfsSkipVariable, "1").with("COAGENT8_LFS_DIR", dir).with("COAGENT8_LFS_SETTINGS", quoteSettings(settings))
	for key, command := range r.lfs.commands {
		r.user = r.user.configured(key + "=" + lfsDetour + command)
	}
	return errors.Join(err, config.Close())
}

// withoutLFS writes pointers as they are.
func (g git) withoutLFS() git {
	return g.configured("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false")
}

// fillPointers gives content to those of the files in dir that g takes for LFS files.
func (r *Repository) fillPointers(ctx context.Context, g git, dir string, files listing) error {
	if len(r.lfs.commands) == 0 {
		return nil
	}
	filters, err := g.attributes(ctx, files.paths(), "filter")
	if err != nil {
		return err
	}
	large := listing{}
	for name, file := range files {
		if filters[name] == lfsFilter {
			large[name] = file
		}
	}
	pointers, err := r.pointersAmong(ctx, large)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, p := range pointers {
		if err := r.fill(ctx, g, root, name, p); err != nil {
			return err
		}
	}
	return nil
}
