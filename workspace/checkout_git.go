package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"coagent8/storage"
)

const (
	packedRefs = "packed-refs"
	// globalAttributes is our copy of the user's core.attributesFile.
	globalAttributes = "global-attributes"
	// unbornHead names a branch that no user has.
	unbornHead = "ref: refs/heads/coagent8-unborn"
	// noConversion outranks every .gitattributes file.
	noConversion = "* -text -eol -crlf -ident -filter !working-tree-encoding\n"
)

func (c *Checkout) controlPath(names ...string) string {
	return filepath.Join(c.Dir+".git", filepath.Join(names...))
}

// control is our Git directory, with any folder as its work tree.
func (c *Checkout) control(workTree string) git {
	control := c.repository.user.isolated(c.controlPath()).with("GIT_WORK_TREE", workTree).with(attributesFileVariable, c.controlPath(globalAttributes))
	control.dir = workTree
	return control
}

// verbatim sees the checkout's files byte for byte, whatever attributes lie there.
func (c *Checkout) verbatim(index string) git {
	return c.control(c.Dir).with("GIT_DIR", c.controlPath("verbatim")).with("GIT_INDEX_FILE", index)
}

func (c *Checkout) makeControl(ctx context.Context) error {
	r := c.repository
	maker := r.bare
	maker.env = maker.env.Without("GIT_DIR", "GIT_OBJECT_DIRECTORY")
	var settings userSettings
	err := together(func() error {
		_, err := maker.run(ctx, "init", "--quiet", "--template=", "--object-format="+r.objectFormat, c.Dir)
		return err
	}, func() (err error) {
		settings, err = r.userSettings(ctx)
		return err
	})
	if err != nil {
		return err
	}
	c.record.Filters = settings.filters
	c.record.Converts = settings.autoCRLF+settings.globalAttributes+settings.localAttributes != ""
	// It holds what init found out about this file system.
	config, err := storage.Read(filepath.Join(c.Dir, ".git", "config"), 1<<20)
	// The relative path serves the copy in the checkout's own .git.
	config = append(config, settings.config()+"\tattributesFile = .git/"+globalAttributes+"\n[checkout]\n\tworkers = 0\n"...)
	for _, gitDir := range []string{c.controlPath(), c.controlPath("verbatim")} {
		err = errors.Join(err,
			os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700),
			os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte(unbornHead+"\n"), 0o600),
			os.WriteFile(filepath.Join(gitDir, "config"), config, 0o600))
	}
	return errors.Join(err,
		writeFile(c.controlPath("info", "exclude"), settings.ignored),
		writeFile(c.controlPath("info", "attributes"), settings.localAttributes),
		writeFile(c.controlPath(globalAttributes), settings.globalAttributes),
		writeFile(c.controlPath("verbatim", "info", "attributes"), noConversion),
		// Without it, `git log` looks for parents that a shallow clone lacks.
		copyIfPresent(r.shallow, c.controlPath("shallow")))
}

// finish follows the writing of a tree's files.
func (c *Checkout) finish(ctx context.Context) error {
	smudged, err := c.smudge(ctx)
	if err != nil {
		return err
	}
	return c.seal(ctx, smudged)
}

// seal gives the checkout its own Git, and marks it as whole.
func (c *Checkout) seal(ctx context.Context, smudged []string) error {
	if err := c.restoreOwnGit(); err != nil {
		return err
	}
	// The worker's Git has no filters, and would take these files for edited.
	own := c.verbatim(filepath.Join(c.Dir, ".git", "index"))
	if err := own.updateIndex(ctx, smudged, "--skip-worktree"); err != nil {
		return err
	}
	return c.saveRecord()
}

func (c *Checkout) restoreOwnGit() error {
	own := filepath.Join(c.Dir, ".git")
	if err := storage.RemoveTree(own); err != nil {
		return err
	}
	err := errors.Join(
		borrowObjects(filepath.Join(own, "objects"), c.repository.objects),
		os.MkdirAll(filepath.Join(own, "refs"), 0o700),
		os.MkdirAll(filepath.Join(own, "info"), 0o700),
		writeFile(filepath.Join(own, "HEAD"), cmp.Or(c.record.Head, unbornHead)+"\n"))
	// The witness sets access times, which must not look like edits to a check's Git.
	config, unread := storage.Read(c.controlPath("config"), 1<<20)
	err = errors.Join(err, unread, writeFile(filepath.Join(own, "config"), string(config)+"[core]\n\ttrustctime = false\n"))
	for _, name := range []string{"index", "shallow", packedRefs, globalAttributes, filepath.Join("info", "exclude"), filepath.Join("info", "attributes")} {
		err = errors.Join(err, copyIfPresent(c.controlPath(name), filepath.Join(own, name)))
	}
	return err
}
