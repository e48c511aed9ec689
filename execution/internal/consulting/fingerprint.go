package consulting

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"

	"coagent8/storage"
	"coagent8/workspace"
)

const maxHashed = 16 << 20

// Fingerprint is equal while a request's context files, and those in its folders, are the same.
func Fingerprint(ctx context.Context, request ConsultRequest, where workspace.Workspace) string {
	sum := sha256.New()
	for _, given := range request.ContextFiles {
		found, _, ok := locate(given, where)
		top, err := filepath.EvalSymlinks(filepath.Join(where.Root, found))
		if !ok || err != nil {
			continue
		}
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case err != nil:
			case entry.IsDir() && path != top && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || entry.Name() == "__pycache__"):
				return fs.SkipDir // What tools write there is not what was asked about.
			case entry.Type().IsRegular():
				content, err := storage.Read(path, maxHashed)
				if info, unknown := entry.Info(); err != nil && unknown == nil {
					content = fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
				}
				_, _ = fmt.Fprintf(sum, "%q %x\n", path, sha256.Sum256(content))
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
