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
	// autoCRLF and eol are values of those settings, or "" for the defaults.
	autoCRLF, eol string
}

// config is the settings of line ends, as a configuration file has them.
func (s userSettings) config() string {
	return "[core]\n\tautocrlf = " + cmp.Or(s.autoCRLF, "false") + "\n\teol = " + cmp.Or(s.eol, "native") + "\n"
}

func (r *Repository) userSettings(ctx context.Context) (userSettings, error) {
	listed, err := r.user.run(ctx, "config", "-z", "--get-regexp", `^(core\.(excludesfile|autocrlf|eol)|filter\..*\.(clean|smudge|process))$`)
	if err != nil && !matchedNothing(err) {
		return userSettings{}, err
	}
	var settings userSettings
	env := r.user.env
	global := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(cmp.Or(env.Get("HOME"), env.Home()), ".config")), "git", "ignore")
	for _, setting := range nulSeparated(listed) {
		switch key, value, valued := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			global = value
		case "core.autocrlf":
			settings.autoCRLF = autoCRLF(strings.ToLower(value), valued)
		case "core.eol":
			if settings.eol = strings.ToLower(value); settings.eol != "lf" && settings.eol != "crlf" {
				settings.eol = ""
			}
		default:
			name := strings.TrimPrefix(key[:strings.LastIndex(key, ".")+1], "filter.")
			if name = strings.TrimSuffix(name, "."); value != "" && !slices.Contains(settings.filters, name) {
				settings.filters = append(settings.filters, name)
			}
		}
	}
	// The listing cannot ask for paths, since Git would refuse a bare `autocrlf`.
	if strings.HasPrefix(global, "~") || strings.HasPrefix(global, "%") {
		if global, err = r.user.line(ctx, "config", "--type=path", "--get", "core.excludesfile"); err != nil {
			return userSettings{}, err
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

// autoCRLF reads the setting as Git does, for which a key with no value is true.
func autoCRLF(value string, valued bool) string {
	switch {
	case value == "input":
		return value
	case valued && slices.Contains([]string{"", "false", "no", "off", "0"}, value):
		return ""
	}
	return "true"
}

// matchedNothing is for the commands that say so with an exit of 1.
func matchedNothing(err error) bool {
	failure, ok := errors.AsType[*gitFailure](err)
	return ok && failure.exit.Code == 1
}
