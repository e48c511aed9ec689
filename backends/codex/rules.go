package codex

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A command that matches an allow rule runs outside the sandbox, unless the
// profile denies some path. A denial is dear, though: Codex then starts a sandbox
// for each look at the workspace, which adds a quarter to a short turn. So it is
// left out where there can be no rule, and kept on any doubt.

// rulesKnownIn is the release series that is known to read rules only from the
// folders of its layers, and only while a thread opens. The wire confirms
// neither, so move it only together with the pinned Codex.
const rulesKnownIn = "0.177."

// layer is one source of Codex's configuration.
type layer struct {
	Name struct {
		Type string `json:"type"`
		File string `json:"file"`
	} `json:"name"`
}

// ruleSources is Codex's account of where rules could come from.
type ruleSources struct {
	version string
	layers  []layer
	// unmanaged says that Codex reported no administrator's requirements.
	unmanaged bool
}

func (c *client) askRequirements() *call { return c.request("configRequirements/read", nil) }

// unmanaged is false unless Codex says outright that there are no requirements.
func (c *client) unmanaged(ctx context.Context, asked *call) (bool, error) {
	if err := c.wait(ctx, asked); err != nil {
		return false, err
	}
	var reply struct {
		Requirements json.RawMessage `json:"requirements"`
	}
	return json.Unmarshal(asked.reply.Result, &reply) == nil && string(reply.Requirements) == "null", nil
}

// noneFor reports whether a thread in dir is sure to load no rule just now.
func (s ruleSources) noneFor(dir string) bool {
	// Elsewhere it is not established what else a denial changes.
	if runtime.GOOS != "linux" || !strings.HasPrefix(s.version, rulesKnownIn) || !s.unmanaged {
		return false
	}
	if !slices.ContainsFunc(s.layers, func(l layer) bool { return l.Name.Type == "user" }) {
		return false
	}
	for _, l := range s.layers {
		switch l.Name.Type {
		case "sessionFlags":
		case "user", "system":
			if !filepath.IsAbs(l.Name.File) || !lacksRules(filepath.Dir(l.Name.File)) {
				return false
			}
		default:
			return false
		}
	}
	// Distrust keeps a repository's rules from loading, but is not their only guard.
	for folder := range distrust(dir) {
		if !lacksRules(filepath.Join(folder, ".codex")) {
			return false
		}
	}
	return true
}

func lacksRules(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, "rules"))
	return errors.Is(err, fs.ErrNotExist)
}
