package workspace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/storage"
)

const maxIgnoreRules = 16 << 20

// userSettings is what a private checkout takes from the user's configuration.
type userSettings struct {
	// ignored joins the ignore rules that are in no tree.
	ignored string
	filters []string
}

func (r *Repository) userSettings(ctx context.Context) (userSettings, error) {
	listed, err := r.user.run(ctx, "config", "-z", "--type=path", "--get-regexp", `^(core\.excludesfile|filter\..*\.(clean|smudge|process))$`)
	if err != nil && !matchedNothing(err) {
		return userSettings{}, err
	}
	var settings userSettings
	env := r.user.env
	global := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(cmp.Or(env.Get("HOME"), env.Home()), ".config")), "git", "ignore")
	for _, setting := range nulSeparated(listed) {
		key, value, _ := strings.Cut(setting, "\n")
		if rest, isFilter := strings.CutPrefix(key, "filter."); !isFilter {
			global = value
		} else if name := rest[:max(0, strings.LastIndex(rest, "."))]; value != "" && !slices.Contains(settings.filters, name) {
			settings.filters = append(settings.filters, name)
		}
	}
	// Later rules win, so the global ones come first.
	for _, path := range []string{fromRoot(r.root, global), r.exclude} {
		// Git too passes over a file that it cannot read.
		if content, err := storage.Read(path, maxIgnoreRules); err == nil {
			settings.ignored += string(content) + "\n"
		}
	}
	return settings, nil
}

// matchedNothing is for the commands that say so with an exit of 1.
func matchedNothing(err error) bool {
	failure, ok := errors.AsType[*gitFailure](err)
	return ok && failure.exit.Code == 1
}
