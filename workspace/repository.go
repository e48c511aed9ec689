package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
)

const defaultMaxDiff = 3 << 20

// OpenOptions say which repository to read, and where our own files go.
type OpenOptions struct {
	Workspace Workspace
	Env       security.Env
	// Objects is our object store. It may exist already, and calls about the same
	// repository may share it.
	Objects string
	// Temp is a private folder for this call. The caller removes it.
	Temp string
	// FromHook honours an inherited GIT_INDEX_FILE and GIT_DIR, if they belong to
	// this repository.
	FromHook bool
	// MaxDiff bounds the bytes of a Change's patches. Zero means 3 MiB.
	MaxDiff int
}

// Repository reads a user's repository. Only ApplyChange and RecoverApply write to
// its work tree, and only ApplyChange and CommitOnBranch to its .git. Its methods
// are safe for concurrent use.
type Repository struct {
	layout
	// user has the user's ignore rules, filters and line ends, but our object
	// store. A command that uses an index needs a copy: see copyIndex.
	user git
	// bare has no configuration or attributes. Anywhere else they could make text
	// pass for binary, so trees are compared only here.
	bare          git
	objects, temp string
	maxDiff       int
	// identity is what the environment says about who commits.
	identity security.Env
	lfs      lfs
}

// layout is where a repository keeps things. Paths are absolute.
type layout struct {
	root, gitDir, index, store, shallow, info string
	objectFormat                              string
}

// Open finds Git and the workspace's repository, and makes our folders.
func Open(ctx context.Context, options OpenOptions) (*Repository, error) {
	user := findGit(options.Env, options.Workspace.Root)
	if user.path == "" {
		return nil, noGit()
	}
	r := &Repository{maxDiff: cmp.Or(options.MaxDiff, defaultMaxDiff), identity: options.Env.Only("GIT_AUTHOR_*", "GIT_COMMITTER_*")}
	err := together(func() error {
		_, err := checkVersion(ctx, user)
		return err
	}, func() (err error) {
		r.layout, err = locate(ctx, adoptHookDirectory(user, options))
		return err
	}, func() (err error) {
		r.lfs, err = readLFS(ctx, adoptHookDirectory(user, options))
		return err
	})
	if err != nil {
		return nil, err
	}
	if options.FromHook {
		r.index = cmp.Or(r.hookIndex(options.Env), r.index)
	}
	if err := r.makeFolders(options); err != nil {
		return nil, fmt.Errorf("cannot make the folders for a snapshot: %w", err)
	}
	r.user = adoptHookDirectory(user, options).with("GIT_OBJECT_DIRECTORY", r.objects)
	r.bare = r.user.isolated(filepath.Join(r.temp, "bare"))
	if err := r.divertLFS(); err != nil {
		return nil, fmt.Errorf("cannot make a folder for Git LFS: %w", err)
	}
	return r, nil
}

func locate(ctx context.Context, user git) (layout, error) {
	output, err := user.line(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-path", "index",
		"--git-path", "objects", "--git-path", "shallow", "--git-path", "info", "--show-object-format")
	notRepository := contract.Errorf(contract.WorkspaceInvalid,
		"%s is not a Git repository with a work tree. Set %s to one, or run `git init` there.", Quote(user.dir), contract.WorkspaceArgument)
	if failure, ok := errors.AsType[*gitFailure](err); ok {
		switch {
		case strings.Contains(failure.stderr, "dubious ownership"):
			return layout{}, contract.Errorf(contract.WorkspaceInvalid,
				"Git refuses %s because another user owns it (dubious ownership). If you trust it, add it with `git config --global --add safe.directory PATH`.", Quote(user.dir))
		case strings.Contains(failure.stderr, "not a git repository"), strings.Contains(failure.stderr, "must be run in a work tree"):
			return layout{}, notRepository
		}
	}
	if err != nil {
		return layout{}, err
	}
	if strings.Contains(user.dir, "\n") {
		return layout{}, contract.Errorf(contract.WorkspaceInvalid, "The path %s has a line break. Rename the folder.", Quote(user.dir))
	}
	lines := strings.Split(filepath.FromSlash(output), "\n")
	if len(lines) != 7 {
		return layout{}, unexpectedOutput("rev-parse")
	}
	// Git looks further up than Resolve does, as far as a repository of dotfiles.
	if !sameFile(lines[0], user.dir) {
		return layout{}, notRepository
	}
	return layout{user.dir, lines[1], lines[2], lines[3], lines[4], lines[5], lines[6]}, nil
}

// adoptHookDirectory serves `git --git-dir=D --work-tree=W commit`. In every
// other hook, Git finds the inherited GIT_DIR by itself if it is the workspace's.
func adoptHookDirectory(user git, options OpenOptions) git {
	gitDir, workTree := options.Env.Get("GIT_DIR"), options.Env.Get("GIT_WORK_TREE")
	if !options.FromHook || gitDir == "" || !sameFile(workTree, user.dir) {
		return user
	}
	// A hook may have changed folder, and then "." says nothing.
	if _, err := os.Lstat(filepath.Join(user.dir, ".git")); err == nil {
		return user
	}
	return user.with("GIT_DIR", fromRoot(user.dir, gitDir)).with("GIT_WORK_TREE", user.dir)
}

// hookIndex is the index being committed, or "" if the hook is another repository's.
func (l layout) hookIndex(env security.Env) string {
	index, gitDir := env.Get("GIT_INDEX_FILE"), env.Get("GIT_DIR")
	if index == "" {
		return ""
	}
	index = fromRoot(l.root, index)
	if sameFile(filepath.Dir(index), l.gitDir) || gitDir != "" && sameFile(gitDir, l.gitDir) && filepath.IsAbs(gitDir) {
		return index
	}
	return ""
}

func (r *Repository) makeFolders(options OpenOptions) error {
	if err := r.nameFolders(options); err != nil {
		return err
	}
	return errors.Join(borrowObjects(r.objects, r.store), r.makeBare(filepath.Join(r.temp, "bare")))
}

// makeBare writes a Git directory that has no configuration to speak of.
func (l layout) makeBare(dir string) error {
	config := "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectFormat = " + l.objectFormat + "\n"
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
		writeFile(filepath.Join(dir, "HEAD"), unbornHead+"\n"),
		writeFile(filepath.Join(dir, "config"), config),
	)
}

// borrowObjects lets the object store at borrower read that at lender.
func borrowObjects(borrower, lender string) error {
	path, line := filepath.Join(borrower, "info", "alternates"), filepath.ToSlash(lender)+"\n"
	if present, err := storage.Read(path, int64(len(line))); err == nil && string(present) == line {
		return nil
	}
	return writeFile(path, line)
}

// copyIndex returns the user's context with a new copy of their index.
func (r *Repository) copyIndex() (git, error) {
	folder, err := os.MkdirTemp(r.temp, "index-")
	if err != nil {
		return git{}, err
	}
	index := filepath.Join(folder, "index")
	return r.user.with("GIT_INDEX_FILE", index), copyIfPresent(r.index, index)
}

// discardIndex removes what copyIndex made.
func discardIndex(copied git) {
	if index := copied.env.Get("GIT_INDEX_FILE"); index != "" {
		os.RemoveAll(filepath.Dir(index))
	}
}

// copyIfPresent keeps the file's time: by an index's time Git knows which entries
// it cannot trust, and would otherwise miss an edit of the same size and second.
func copyIfPresent(from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func writeFile(path, content string) error {
	return storage.Write(path, []byte(content), storage.WriteOptions{})
}

func fromRoot(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
