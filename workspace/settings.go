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

const (
	maxRules      = 16 << 20
	excludesKey   = "core.excludesfile"
	attributesKey = "core.attributesfile"
)

// userSettings is what a private checkout takes from the user's configuration.
type userSettings struct {
	// ignored joins the ignore rules that are in no tree.
	ignored string
	// Git ranks globalAttributes below a tree's own, and localAttributes above them.
	globalAttributes, localAttributes string
	filters                           []string
	// autoCRLF and eol are values of those settings, or "" for the defaults.
	autoCRLF, eol string
}

// config is the settings of line ends, as a configuration file has them.
func (s userSettings) config() string {
	return "[core]\n\tautocrlf = " + cmp.Or(s.autoCRLF, "false") + "\n\teol = " + cmp.Or(s.eol, "native") + "\n"
}

func (r *Repository) userSettings(ctx context.Context) (userSettings, error) {
	listed, err := r.user.run(ctx, "config", "-z", "--get-regexp", `^(core\.(excludesfile|attributesfile|autocrlf|eol)|filter\..*\.(clean|smudge|process))$`)
	if err != nil && !matchedNothing(err) {
		return userSettings{}, err
	}
	var settings userSettings
	env := r.user.env
	folder := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(cmp.Or(env.Get("HOME"), env.Home()), ".config")), "git")
	global := map[string]string{excludesKey: filepath.Join(folder, "ignore"), attributesKey: filepath.Join(folder, "attributes")}
	for _, setting := range nulSeparated(listed) {
		switch key, value, valued := strings.Cut(setting, "\n"); key {
		case excludesKey, attributesKey:
			global[key] = value
		case "core.autocrlf":
			settings.autoCRLF = autoCRLF(strings.ToLower(value), valued)
		case "core.eol":
			if settings.eol = strings.ToLower(value); settings.eol != "lf" && settings.eol != "crlf" {
				settings.eol = ""
			}
		default:
			if name := strings.TrimPrefix(key[:strings.LastIndex(key, ".")], "filter."); value != "" && !slices.Contains(settings.filters, name) {
				settings.filters = append(settings.filters, name)
			}
		}
	}
	for key, path := range global {
		// The listing cannot ask for paths, since Git would refuse a bare `autocrlf`.
		if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "%") {
			if global[key], err = r.user.line(ctx, "config", "--type=path", "--get", key); err != nil {
				return userSettings{}, err
			}
		}
	}
	// Later rules win, so the global ones come first.
	settings.ignored = r.rulesIn(global[excludesKey]) + r.rulesIn(filepath.Join(r.info, "exclude"))
	settings.globalAttributes, settings.localAttributes = r.rulesIn(global[attributesKey]), r.rulesIn(filepath.Join(r.info, "attributes"))
	return settings, nil
}

// rulesIn passes over a file that cannot be read, as Git does.
func (r *Repository) rulesIn(path string) string {
	content, err := storage.Read(fromRoot(r.root, path), maxRules)
	if err != nil || len(content) == 0 {
		return ""
	}
	return string(content) + "\n"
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
