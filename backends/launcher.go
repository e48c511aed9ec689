package backends

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/storage"
)

const maxShimBytes = 64 << 10

// launch decides what to start for a program that was found. It goes past npm's
// launchers, which cost a Node start, and past .cmd shims, through which
// cmd.exe would parse our arguments again.
func (o FindOptions) launch(found string) (CLI, error) {
	target := found
	if hasExtension(found, ".cmd", ".bat") {
		if target = shimTarget(found); target == "" {
			// proc refuses the arguments that would be unsafe to send this way.
			return CLI{Path: found, Env: o.Env}, nil
		}
	}
	resolved, err := filepath.EvalSymlinks(target)
	if err != nil {
		resolved = target
	}
	if o.Traits.NativeBinary != nil {
		if native := o.Traits.NativeBinary(resolved); native != "" {
			return CLI{Path: native, Env: o.Env}, nil
		}
	}
	if !hasExtension(resolved, ".js", ".mjs", ".cjs") {
		// Not resolved: version managers tell their links apart by name.
		return CLI{Path: target, Env: o.Env}, nil
	}
	node := search([]string{filepath.Dir(found)}, "node")
	if node == "" {
		node = o.locate("node")
	}
	if node == "" {
		return CLI{}, contract.Errorf(contract.CLINotFound,
			"%s at %s needs Node.js, which was not found. Install Node.js or add its folder to PATH.", o.Traits.Title, found)
	}
	env := o.Env
	if folder := filepath.Dir(node); !slices.Contains(filepath.SplitList(env.Get("PATH")), folder) {
		env = env.With("PATH", strings.TrimSuffix(folder+string(os.PathListSeparator)+env.Get("PATH"), string(os.PathListSeparator)))
	}
	return CLI{Path: node, Args: []string{resolved}, Env: env}, nil
}

// shimTarget returns the program that an npm, pnpm or Yarn shim starts: the
// last existing file that it names relative to its own folder, Node aside.
func shimTarget(shim string) string {
	script, err := storage.Read(shim, maxShimBytes)
	if err != nil {
		return ""
	}
	quoted := strings.Split(strings.ReplaceAll(string(script), "%~dp0", "%dp0%"), `"%dp0%`)
	for _, rest := range slices.Backward(quoted[1:]) {
		relative, _, _ := strings.Cut(rest, `"`)
		path := filepath.Join(filepath.Dir(shim), strings.ReplaceAll(relative, `\`, "/"))
		if hasExtension(path, ".exe", ".js", ".mjs", ".cjs") && !strings.EqualFold(filepath.Base(path), "node.exe") && stampOf(path).exists {
			return path
		}
	}
	return ""
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
