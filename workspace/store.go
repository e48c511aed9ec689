package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"coagent8/internal/contract"
)

// OpenStore opens only our object store, whose repository may have moved or gone.
// That serves Diff, Patch, ReadFile and Lines, on trees that Preserve was given.
func OpenStore(ctx context.Context, options OpenOptions) (*Repository, error) {
	program := findGit(options.Env, options.Workspace.Root)
	if program.path == "" {
		return nil, noGit()
	}
	r := &Repository{maxDiff: cmp.Or(options.MaxDiff, defaultMaxDiff), layout: layout{objectFormat: "sha1"}}
	if err := r.nameFolders(options); err != nil {
		return nil, err
	}
	if !isRealFolder(r.objects) {
		return nil, contract.Errorf(contract.SessionInvalid, "The stored patch is gone from %s. Start again without a handle.", Quote(r.objects))
	}
	// Only the length of an id tells which hash the repository used.
	if marks, _ := os.ReadDir(r.preservedMarks()); len(marks) > 0 && len(marks[0].Name()) == 2*sha256.Size {
		r.objectFormat = "sha256"
	}
	bare := filepath.Join(r.temp, "bare")
	if err := r.makeBare(bare); err != nil {
		return nil, fmt.Errorf("cannot make a folder to read a patch in: %w", err)
	}
	r.bare = program.with("GIT_OBJECT_DIRECTORY", r.objects).isolated(bare)
	r.user = r.bare
	if _, err := checkVersion(ctx, r.bare); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Repository) nameFolders(options OpenOptions) (err error) {
	if options.Objects == "" || options.Temp == "" {
		return errors.New("no folder was named")
	}
	if r.objects, err = filepath.Abs(options.Objects); err != nil {
		return err
	}
	r.temp, err = filepath.Abs(options.Temp)
	return err
}
