package roles

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/storage"
	"coagent8/workspace"
)

//go:embed builtin/*.md
var builtin embed.FS

const (
	folder  = ".coagent8/roles"
	maxName = 64
	maxHops = 5
)

// Shelf is where roles are looked for: in the repository, in the data folder, and among those built in.
type Shelf struct {
	root, data string
	read       func(names []string) (map[string]workspace.RuleFile, error)
}

// In has the repository's roles as its files are now. data may be empty.
func In(root, data string) Shelf {
	return Shelf{root, data, func(names []string) (map[string]workspace.RuleFile, error) {
		return workspace.RulesIn(root, names), nil
	}}
}

// Before has the repository's roles as they were before a change, which so can neither edit nor add one.
func (s Shelf) Before(ctx context.Context, repo *workspace.Repository, change *workspace.Snapshot) Shelf {
	s.read = func(names []string) (map[string]workspace.RuleFile, error) {
		return repo.RulesAt(ctx, change.Base, change.Tree, names)
	}
	return s
}

// File is where a repository has the role of that name.
func File(name string) string { return folder + "/" + name + ".md" }

func isName(name string) bool {
	odd := func(r rune) bool {
		return unicode.IsUpper(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	return name != "" && len(name) <= maxName && name[0] != '.' && !strings.ContainsFunc(name, odd) && filepath.IsLocal(name)
}

// Find reads a role. A faulty file is an error, and never gives way to the next of its name.
func (s Shelf) Find(name string) (Role, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if isName(name) {
		if role, err := s.load(name); err != nil || role.Name != "" {
			return role, err
		}
	}
	var known []string
	hint := "A role is named after its file NAME.md in " + folder + ", or in the data folder's roles."
	for _, other := range s.names() {
		if role, _ := s.load(other); role.Name != "" {
			known = append(known, other)
		} else if other == name {
			hint = "A review takes " + File(name) + " from its base revision, which lacks it. Commit it first, or put it in " + filepath.Join(s.data, "roles") + "."
		}
	}
	return Role{}, contract.BadArgument("%s %s", schema.NotAChoice("role", name, known), hint)
}

// load gives the zero Role if there is none of that name.
func (s Shelf) load(name string) (Role, error) {
	if !isName(name) {
		return Role{}, contract.BadArgument("The file %q is no role. Name it with at most %d small letters, digits, dots, dashes and underscores.", text.Clip(name, 100)+".md", maxName)
	}
	if content, found, err := s.inRepository(File(name)); err != nil {
		return Role{}, err
	} else if found {
		return Role{Name: name, Source: "repository", Path: File(name)}.parse(content)
	}
	if s.data != "" {
		own := filepath.Join(s.data, "roles", name+".md")
		// In UTF-16 it has twice the bytes.
		if content, err := storage.Read(own, 2*maxRole+2); err == nil {
			return Role{Name: name, Source: "user", Path: own}.parse(content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Role{}, contract.BadArgument("The role %s cannot be read: %v. Mend or remove that file.", name, err)
		}
	}
	if content, err := builtin.ReadFile("builtin/" + name + ".md"); err == nil {
		return Role{Name: name, Source: "built-in"}.parse(content)
	}
	return Role{}, nil
}

// inRepository follows links, of the file or of a folder above it, while they stay inside.
func (s Shelf) inRepository(file string) (content []byte, found bool, err error) {
	at, linked := file, false
	for range maxHops {
		var steps []string
		for step := at; step != "."; step = path.Dir(step) {
			steps = slices.Insert(steps, 0, step)
		}
		files, err := s.read(steps)
		if err != nil {
			return nil, false, err
		}
		link := slices.IndexFunc(steps, func(step string) bool { return files[step].Link != "" })
		if link < 0 {
			if last, found := files[at]; found || !linked {
				return last.Content, found, nil
			}
			break
		}
		linked = linked || steps[link] == at
		if at = path.Join(files[steps[link]].Link, strings.TrimPrefix(at, steps[link])); !filepath.IsLocal(at) {
			break
		}
	}
	return nil, false, contract.BadArgument("%s is behind a link that leads to no file in the repository, and is not followed. Put the file itself there, or in %s.",
		file, filepath.Join(s.data, "roles"))
}

func (s Shelf) names() (names []string) {
	entries, _ := builtin.ReadDir("builtin")
	// Usually neither folder exists.
	if root, err := os.OpenRoot(s.root); err == nil {
		defer root.Close()
		own, _ := fs.ReadDir(root.FS(), folder)
		entries = append(entries, own...)
	}
	if s.data != "" {
		own, _ := os.ReadDir(filepath.Join(s.data, "roles"))
		entries = append(entries, own...)
	}
	for _, entry := range entries {
		if name, is := strings.CutSuffix(entry.Name(), ".md"); is && name != "README" && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Listing is the roles that a name would find. docs/reports.schema.json describes it.
type Listing struct {
	Roles []Role `json:"roles"`
	// Warnings has one for each file that cannot be used.
	Warnings []string `json:"warnings"`
}

// List reads every role.
func (s Shelf) List() Listing {
	all := Listing{Roles: []Role{}, Warnings: []string{}}
	for _, name := range s.names() {
		if role, err := s.load(name); err != nil {
			all.Warnings = append(all.Warnings, contract.AsError(err).Message)
		} else if role.Name != "" {
			all.Roles = append(all.Roles, role)
		} else {
			all.Warnings = append(all.Warnings, name+".md is passed over: it cannot be read, or is named like a file of secrets.")
		}
	}
	return all
}

// String is a table.
func (l Listing) String() string {
	rows := [][]string{{"ROLE", "FROM", "AGENT", "DESCRIPTION"}}
	for _, role := range l.Roles {
		agent := strings.TrimSuffix(cmp.Or(role.Backend, "any")+":"+role.Model, ":")
		rows = append(rows, []string{role.Name, role.Source, strings.TrimSpace(agent + " " + role.Effort), text.Clip(role.Description, 200)})
	}
	return text.Table(rows)
}
