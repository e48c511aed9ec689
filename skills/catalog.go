// Package skills holds the instructions that teach a host's agent to use
// coagent8, and installs them where each host looks.
//
// Each SKILL.md ends with a seal, a hash of the text above it. So the file alone
// says whether it is ours and unchanged, whichever version wrote it.
package skills

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/storage"
)

const (
	prefix       = "coagent8-"
	fileName     = "SKILL.md"
	sealStart    = "<!-- Installed by coagent8, which leaves this file alone once it is edited. sha256:"
	maxFileBytes = 1 << 20
)

//go:embed text/*.md
var texts embed.FS

// Names lists the skills that need no switch.
func Names() []string {
	return []string{prefix + "consult", prefix + "review", prefix + "delegate", prefix + "doctor", prefix + "session", prefix + "issue"}
}

// Select gives the full names of the named skills, or Names if none is named.
func Select(named []string) ([]string, error) {
	if len(named) == 0 {
		return Names(), nil
	}
	return pick("skill", named, Known(), fullName)
}

// fullName accepts a skill's name with or without its prefix.
func fullName(name string) string { return prefix + strings.TrimPrefix(name, prefix) }

// content returns the SKILL.md of one of Known.
func content(skill string) string {
	text, err := texts.ReadFile("text/" + strings.TrimPrefix(skill, prefix) + ".md")
	if err != nil {
		panic(err)
	}
	return seal(unixLines(string(text)) + "\n")
}

func seal(text string) string { return text + sealStart + hash(text) + " -->\n" }

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// unixLines undoes what Git does to a file on Windows, which is no edit.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// file is what stands in the place of a SKILL.md.
type file struct {
	Path string
	// State is Missing, Installed, Outdated, Edited, Foreign or Unreadable.
	State string
	Text  string
}

func (f file) ours() bool   { return f.State == Installed || f.State == Outdated }
func (f file) theirs() bool { return !f.ours() && f.State != Missing }

// inspect takes a linked skill for the user's own, since we make no links.
func inspect(folder, skill string) file {
	found := file{Path: filepath.Join(folder, skill, fileName), State: Foreign}
	for _, path := range []string{filepath.Dir(found.Path), found.Path} {
		if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return found
		}
	}
	data, err := storage.Read(found.Path, maxFileBytes)
	found.Text = unixLines(string(data))
	switch at := strings.LastIndex(found.Text, sealStart); {
	case errors.Is(err, fs.ErrNotExist):
		found.State = Missing
	case err != nil:
		found.State = Unreadable
	case at < 0:
	case found.Text == content(skill):
		found.State = Installed
	case found.Text == seal(found.Text[:at]):
		found.State = Outdated
	default:
		found.State = Edited
	}
	return found
}

// pick returns the named ones of known, once each and in known's order.
func pick(kind string, named, known []string, spell func(string) string) ([]string, error) {
	var spelt []string
	for _, given := range named {
		name := spell(strings.ToLower(strings.TrimSpace(given)))
		if !slices.Contains(known, name) {
			hint := ""
			if nearest := schema.Nearest(name, known); nearest != "" {
				hint = " Did you mean " + nearest + "?"
			}
			return nil, contract.BadArgument("%.60q is not a %s.%s Choose from %s.", given, kind, hint, strings.Join(known, ", "))
		}
		spelt = append(spelt, name)
	}
	return slices.DeleteFunc(known, func(name string) bool { return !slices.Contains(spelt, name) }), nil
}
