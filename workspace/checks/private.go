package checks

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/proc"
	"coagent8/internal/text"
	"coagent8/security"
)

// Private is what keeps a check in a private checkout away from the user's files.
type Private struct {
	// Redirect points a command line at the checkout, or says that it cannot.
	Redirect func(command string) (moved string, ok bool)
	// Fenced are the user's files, by absolute path, that a check may not read where
	// the system can see to that.
	Fenced []string
}

func (p *Private) check(ctx context.Context, options Options, command string) Result {
	moved, ok := p.Redirect(command)
	if !ok {
		return notRun(command, "It names your folder, and the private checkout's path, "+options.Dir+
			", would need other quoting there. Use a relative path.")
	}
	result := execute(ctx, options, launch{moved, options.Folder, p.Fenced})
	if result.Command = security.Clean(command); moved != command {
		result.AddNote("It names your folder, so it ran as `" + text.Clip(text.OneLine(security.Clean(moved)), 400) + "`.")
	}
	if stopped := p.stoppedAt(result, options); stopped != "" {
		result.Unfixable = true
		result.AddNote(security.Clean("It tried to read your own " + stopped + ", which is not the version under test, and was stopped. " +
			"Something in it leads back to your folder: make that path relative."))
	}
	return result
}

// stoppedAt names the fenced file that a failed check could not read, if its output shows one.
func (p *Private) stoppedAt(result Result, options Options) string {
	if result.Status != Fail || !proc.CanFence() {
		return ""
	}
	// Some tools give the path that they were given, which may pass through a link.
	for line := range strings.Lines(result.Output) {
		if !mentionsDenial(line) && !strings.Contains(line, "Errno 13") {
			continue
		}
		found := slices.IndexFunc(p.Fenced, func(file string) bool { return strings.Contains(line, file) })
		if found < 0 && !strings.Contains(line, options.Dir) {
			found = slices.IndexFunc(p.Fenced, func(file string) bool {
				return strings.Contains(line, "/"+filepath.Base(file)) && !isOwn(line, file, options)
			})
		}
		if found >= 0 {
			name, _ := filepath.Rel(options.Workspace, p.Fenced[found]) // It lies there.
			return name
		}
	}
	return ""
}

// isOwn says that a line names the checkout's file, as of a script that may not be run.
func isOwn(line, file string, options Options) bool {
	name, _ := filepath.Rel(filepath.Join(options.Workspace, options.Folder), file)
	return strings.Contains(line, " "+name) || strings.Contains(line, " ./"+name)
}
