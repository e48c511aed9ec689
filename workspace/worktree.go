package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"coagent8/internal/proc"
)

const (
	maxUntracked = 10 << 20
	gitlinkMode  = "160000"
)

// The values of status's --ignore-submodules. Looking into a submodule runs Git
// through its own .git, which only the user's work tree is trusted with.
const (
	intoSubmodules = "none"
	skipSubmodules = "all"
)

// edit is a path at which a work tree differs from its index.
type edit struct {
	path string
	// status is Added for what the index has no content for.
	status   Status
	unmerged bool
	// repository marks a folder with a .git that is not a submodule.
	repository bool
	// moved and dirty describe a submodule: another commit, and edits inside.
	submodule, moved, dirty bool
}

// workStatus is how a work tree, its index and HEAD differ.
type workStatus struct {
	edits []edit
	// staged says that the index differs from HEAD.
	staged bool
	// ignored is filled only if it was asked for.
	ignored []string
	// closed are the folders that Git could not list, and unseen the tracked files that it could not reach.
	closed, unseen []string
}

func (s workStatus) conflicts() (paths []string) {
	for _, edit := range s.edits {
		if edit.unmerged {
			paths = append(paths, edit.path)
		}
	}
	return paths
}

func (g git) status(ctx context.Context, submodules string, options ...string) (workStatus, error) {
	output, err := g.capture(ctx, proc.RunOptions{MaxStdout: maxListing},
		append([]string{"status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=" + submodules}, options...))
	if err != nil {
		return workStatus{}, err
	}
	var status workStatus
	status.noteRefusals(g.dir, output.Stderr)
	for entry := range strings.SplitSeq(string(output.Stdout), "\x00") {
		kind, rest, _ := strings.Cut(entry, " ")
		switch kind {
		case "?":
			path, repository := strings.CutSuffix(rest, "/")
			status.edits = append(status.edits, edit{path: path, status: Added, repository: repository})
		case "!":
			status.ignored = append(status.ignored, strings.TrimSuffix(rest, "/"))
		case "1", "u":
			if !status.addTracked(rest, kind == "u") {
				return workStatus{}, unexpectedOutput("status")
			}
		}
	}
	return status, nil
}

// noteRefusals reads what Git was not allowed to see, which it tells in no other way.
func (s *workStatus) noteRefusals(root, stderr string) {
	for line := range strings.Lines(stderr) {
		subject, refused := strings.CutSuffix(strings.TrimSpace(line), ": Permission denied")
		if folder, ok := strings.CutPrefix(subject, "warning: could not open directory '"); refused && ok {
			s.closed = append(s.closed, strings.TrimSuffix(folder, "'"))
		} else if _, err := os.Lstat(filepath.Join(root, subject)); refused && os.IsPermission(err) {
			s.unseen = append(s.unseen, subject)
		}
	}
}

// addTracked reads: two status letters, submodule state, modes, ids, path. The
// last mode is the work tree's.
func (s *workStatus) addTracked(entry string, unmerged bool) bool {
	count, lastMode := 8, 4
	if unmerged {
		count, lastMode = 10, 5
	}
	fields := strings.SplitN(entry, " ", count)
	if len(fields) != count || len(fields[0]) != 2 || len(fields[1]) != 4 {
		return false
	}
	staged, unstaged, inner := fields[0][0], fields[0][1], fields[1]
	s.staged = s.staged || staged != '.'
	if unstaged == '.' {
		return true
	}
	found := edit{path: fields[count-1], status: Modified, unmerged: unmerged}
	switch {
	case fields[lastMode] == "000000":
		found.status = Deleted
	case fields[lastMode] == gitlinkMode && (unmerged || fields[3] == gitlinkMode):
		found.submodule, found.moved, found.dirty = true, unmerged || inner[1] == 'C', inner[2:] != ".."
	case fields[lastMode] == gitlinkMode:
		found.repository = true
	case !unmerged && unstaged == 'A':
		found.status = Added
	}
	s.edits = append(s.edits, found)
	return true
}

// leftOut is what stage did not put in the index.
type leftOut struct {
	omitted []File
	gaps    []Gap
	// unreadable files that are tracked are gaps too. The user could not commit the others either.
	unreadable []string
}

// stage brings the index up to the work tree. `add -A` would fail on some of
// what this leaves out, and read the rest.
func (g git) stage(ctx context.Context, edits []edit) (leftOut, error) {
	var left leftOut
	var remove, add []string
	omit := func(e edit, reason string) {
		left.omitted = append(left.omitted, File{Status: e.status, Path: e.path, Omitted: reason})
		if e.unmerged {
			remove = append(remove, e.path)
		}
	}
	for _, e := range edits {
		if e.dirty {
			left.gaps = append(left.gaps, Gap{e.path, "edits inside a submodule"})
		}
		info, err := os.Lstat(filepath.Join(g.dir, e.path))
		switch {
		case e.status == Deleted || os.IsNotExist(err):
			remove = append(remove, e.path)
		case os.IsPermission(err), err == nil && info.Mode().IsRegular() && !mayRead(filepath.Join(g.dir, e.path)):
			if left.unreadable = append(left.unreadable, e.path); e.status != Added {
				left.gaps = append(left.gaps, Gap{e.path, gapUnreadable})
			}
			if e.unmerged {
				remove = append(remove, e.path)
			}
		case err != nil:
			return leftOut{}, err
		case e.submodule:
			if e.moved {
				add = append(add, e.path)
			}
		case e.repository:
			omit(e, omittedNested)
		case !info.Mode().IsRegular() && info.Mode()&os.ModeSymlink == 0:
			omit(e, omittedSpecial)
		case e.status == Added && info.Size() > maxUntracked:
			left.gaps = append(left.gaps, Gap{e.path, "an untracked file over 10 MiB"})
		default:
			add = append(add, e.path)
		}
	}
	if err := g.updateIndex(ctx, remove, "--force-remove"); err != nil {
		return leftOut{}, err
	}
	// --remove covers a file that has gone since it was listed.
	return left, g.updateIndex(ctx, add, "--add", "--remove", "--replace")
}

func mayRead(path string) bool {
	file, err := os.Open(path)
	if err == nil {
		file.Close()
	}
	return !os.IsPermission(err)
}

// flagged lists the files that status does not look at, because they are marked
// assume-unchanged or skip-worktree. Of the latter, it is normal to be absent.
func (g git) flagged(ctx context.Context) (map[string]fileState, error) {
	output, err := g.run(ctx, "ls-files", "-v", "-z", "--sparse")
	files := map[string]fileState{}
	for entry := range strings.SplitSeq(output, "\x00") {
		if tag, path, _ := strings.Cut(entry, " "); tag == "h" || tag == "S" || tag == "s" {
			if state := stateOf(g.dir, path); (tag == "h" || state != fileState{}) && !state.mode.IsDir() {
				files[path] = state
			}
		}
	}
	return files, err
}

// stateOf is the zero state for a file that is absent.
func stateOf(root, path string) fileState {
	info, err := os.Lstat(filepath.Join(root, path))
	if err != nil {
		return fileState{}
	}
	return fileState{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}
