package mirror

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/workspace/internal/stamp"
)

const maxRewritten = 4 << 20

func (c *copier) file(it item, source, present stamp.Stamp) error {
	origin := source.String() + it.name
	rewrite := source.Size <= maxRewritten && c.mayNameFolder(it)
	if rewrite {
		origin += "\x00" + c.Move.To
	}
	if present.Mode.IsRegular() && present.Exists() && c.Ledger.Vouches(origin, present) {
		return nil
	}
	from, err := open(it.from, os.O_RDONLY, 0)
	if err != nil {
		return c.giveUp(it, err)
	}
	defer from.Close()
	modified := source.ModTime()
	// The limit spares the call that would find the end. A file that grows gets a new stamp.
	content := io.LimitReader(from, source.Size)
	if rewrite {
		text, err := io.ReadAll(io.LimitReader(from, maxRewritten+1))
		if err != nil {
			return c.giveUp(it, err)
		}
		if moved := c.moveText(text); !bytes.Equal(moved, text) {
			// Python would take its compiled copy for current.
			if text = moved; path.Ext(it.name) == ".py" {
				modified = modified.Add(time.Second)
			}
		}
		content = bytes.NewReader(text)
	}
	if err := vacate(it, present); err != nil {
		return err
	}
	if rewrite || !clone(from, it.to.Path) {
		to, err := open(it.to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, source.Mode.Perm())
		if err != nil {
			return err
		}
		_, err = io.Copy(to, content)
		if err := errors.Join(err, to.Close()); err != nil {
			return err
		}
	}
	if c.Renew {
		modified = time.Now()
	}
	if err := setModified(it.to, modified); err != nil {
		return err
	}
	written, err := it.to.Stamp()
	c.Ledger.Add(origin, written)
	return err
}

func (c *copier) moveText(content []byte) []byte {
	if bytes.IndexByte(content, 0) >= 0 {
		return content
	}
	return c.Move.Text(content)
}

// mayNameFolder picks the files in which the user's folder is rewritten. Among
// dependencies these are only what an installer writes, and so it is everywhere for
// a folder such as /app, which any program may mention by chance.
func (c *copier) mayNameFolder(it item) bool {
	parent, name := path.Split(it.name)
	folder := path.Base(parent)
	return it.skip != nil && strings.Count(filepath.ToSlash(c.Move.From), "/") > 1 ||
		slices.Contains([]string{".bin", "Scripts"}, folder) || folder == "bin" && !strings.Contains(it.name, "node_modules/") ||
		slices.Contains([]string{".pth", ".egg-link", ".cmake", ".make", ".ninja"}, path.Ext(name)) ||
		slices.Contains([]string{"pyvenv.cfg", "direct_url.json", ".modules.yaml", "package_config.json", "CMakeCache.txt"}, name) ||
		strings.HasPrefix(name, ".pnp") || strings.HasSuffix(name, ".py") && strings.Contains(name, "editable") && folder == "site-packages"
}
