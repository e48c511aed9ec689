package script

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coagent8/execution/internal/script/box"
	"coagent8/internal/contract"
	"coagent8/internal/jsonc"
	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/storage"
)

//go:embed examples/*.js
var examples embed.FS

// Types declares what a script can use, for editors.
//
//go:embed coagent8.d.ts
var Types string

const (
	maxArgs = 1 << 20
	// inline is the title of a script that has no name.
	inline = "inline"
)

// program is a script and its arguments, as its session keeps them.
type program struct {
	Title  string          `json:"title"`
	Source string          `json:"source"`
	Args   json.RawMessage `json:"args"`
	// Dir is the folder of its first run, from which its calls' paths start.
	Dir string `json:"dir"`
}

func (f *flow) load(request Request, limits box.Limits) (program, error) {
	loaded, err := f.journal.program(), error(nil)
	switch name := strings.TrimSuffix(strings.TrimSpace(request.Saved), ".js"); {
	case name != "" && request.Source != "":
		return loaded, contract.BadArgument("Give the script's source or its name, not both.")
	case name != "":
		loaded.Title = name
		loaded.Source, err = f.saved(name, limits)
	case strings.TrimSpace(request.Source) != "":
		loaded.Title, loaded.Source = text.Clip(text.OneLine(cmp.Or(request.Title, inline)), 100), request.Source
	case loaded.Source == "":
		return loaded, contract.BadArgument("The script is empty. Give its source, or the name of a saved one: %s.", strings.Join(f.savedNames(), ", "))
	}
	if err != nil {
		return loaded, err
	}
	// JavaScript takes a lone CR for a line's end, and does not count it as one.
	loaded.Source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(jsonc.FromUTF16([]byte(loaded.Source)), "\ufeff"))
	if rest, runnable := strings.CutPrefix(loaded.Source, "#!"); runnable {
		loaded.Source = "//" + rest
	}
	if strings.TrimSpace(loaded.Source) == "" {
		return loaded, contract.BadArgument("The script %s is empty.", loaded.Title)
	}
	if len(loaded.Source) > limits.SourceBytes {
		return loaded, tooLong(limits)
	}
	if len(request.Args) > 0 {
		loaded.Args = request.Args
	}
	var compact bytes.Buffer
	if len(loaded.Args) == 0 {
		loaded.Args = []byte("{}")
	}
	if json.Compact(&compact, loaded.Args) != nil || compact.Bytes()[0] != '{' || compact.Len() > maxArgs {
		return loaded, contract.BadArgument("The script's arguments must be a JSON object of at most 1 MiB.")
	}
	loaded.Args = compact.Bytes()
	if info, err := os.Stat(loaded.Dir); err != nil || !info.IsDir() {
		loaded.Dir = f.Workspace.Dir
	}
	return loaded, nil
}

func tooLong(limits box.Limits) error {
	return contract.Errorf(contract.InputLimit, "The script is over the limit of %d KiB. Pass long texts as arguments, or name files.", limits.SourceBytes>>10)
}

// folders have the saved scripts, the first that has a name winning. The built-in ones come last.
func (f *flow) folders() []string {
	return []string{filepath.Join(f.Workspace.Root, ".coagent8", "scripts"), filepath.Join(f.Paths.Data, "scripts")}
}

func (f *flow) saved(name string, limits box.Limits) (string, error) {
	known := f.savedNames()
	if !slices.Contains(known, name) {
		return "", contract.BadArgument("%s Scripts are looked for in %s.", schema.NotAChoice("saved script", text.Clip(name, 100), known), strings.Join(f.folders(), " and "))
	}
	for _, folder := range f.folders() {
		// In UTF-16 it has twice the bytes.
		content, err := storage.Read(filepath.Join(folder, name+".js"), 2*int64(limits.SourceBytes)+2)
		switch {
		case err == nil:
			return string(content), nil
		case errors.Is(err, storage.ErrTooLarge):
			return "", tooLong(limits)
		case !errors.Is(err, fs.ErrNotExist):
			return "", contract.BadArgument("The script cannot be read: %v.", err)
		}
	}
	content, err := examples.ReadFile("examples/" + name + ".js")
	if err != nil {
		return "", contract.BadArgument("The script %q is a link that leads nowhere.", name)
	}
	return string(content), nil
}

func (f *flow) savedNames() (names []string) {
	entries, _ := examples.ReadDir("examples")
	for _, folder := range f.folders() {
		own, _ := os.ReadDir(folder) // Usually there is none.
		entries = append(entries, own...)
	}
	for _, entry := range entries {
		if name, isScript := strings.CutSuffix(entry.Name(), ".js"); isScript {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// toolsIn lists the tools that a source names, and gives the fault for the first name that is none.
// It passes over comments and strings, and so over what a template computes.
func toolsIn(source string) (used []string, unknown box.Message) {
	// A script may have a variable of that name.
	shadowed := regexp.MustCompile(`\b(const|let|var)\s+tools\b|[(,]\s*tools\s*\)\s*(=>|\{)|\btools\s*=>`).MatchString(source)
	tokens := regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`(?s:\\\\.|[^`\\\\])*`" +
		`|[.\w$]?\btools\s*(?:\.\s*([\w$]+)|\[\s*["']([^"']*)["']\s*\])`)
	for _, at := range tokens.FindAllStringSubmatchIndex(source, -1) {
		start, end := max(at[2], at[4]), max(at[3], at[5])
		if start < 0 || source[at[0]] != 't' {
			continue
		}
		switch name := source[start:end]; {
		case slices.Contains(used, name):
		case slices.Contains(toolNames(), name):
			used = append(used, name)
		case unknown.Type == "" && !shadowed:
			unknown = fault(box.Tool, schema.NotAChoice("tool", name, toolNames()))
			unknown.Line = 1 + strings.Count(source[:start], "\n")
		}
	}
	return used, unknown
}
