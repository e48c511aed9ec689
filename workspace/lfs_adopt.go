package workspace

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
)

// adoptLFS copies the Git LFS content that only another session's store has, such as that of
// an uncommitted file. Without it, a tree from Adopt would be checked out with pointers.
func (r *Repository) adoptLFS(from *Repository) error {
	folder := filepath.Join(from.ownLFS(), "objects")
	names, err := fs.Glob(os.DirFS(folder), "??/??/*")
	for _, name := range names {
		var info os.FileInfo
		if info, err = os.Stat(filepath.Join(folder, name)); err == nil && len(info.Name()) == 2*sha256.Size {
			err = pointer{sum: info.Name(), size: info.Size()}.copyBetween(from.ownLFS(), r.ownLFS())
		}
		if err != nil {
			break
		}
	}
	return err
}
