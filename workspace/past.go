package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/security"
)

// What LayPast writes.
const (
	PastFiles = "old"
	PastLog   = "log.txt"
)

const (
	maxPastFiles     = 500
	maxPastFileBytes = 1 << 20
	maxPastBytes     = 16 << 20
	maxLogBytes      = 64 << 10
	maxLogCommits    = "50"
	// logPatience bounds the walk through a long history for files that seldom change.
	logPatience = 2 * time.Second
)

// Past names what came before a change.
type Past struct {
	// Base is the tree before the change.
	Base string
	// Commit is the id from which the log goes back. Empty means HEAD.
	Commit string
	Files  []File
}

// LayPast writes into the empty folder dir, for a reader without Git, the files' versions
// in the base and their log. Both are bounded, and leave out what looks like a secret. A
// link becomes a plain file. It reports whether there was anything to write.
func (r *Repository) LayPast(ctx context.Context, dir string, past Past) (bool, error) {
	if err := r.checkTrees(past.Base); err != nil {
		return false, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	var old, logged, lacking []string
	for _, file := range past.Files {
		if looksSecret(file.Path) || looksSecret(file.OldPath) {
			continue
		}
		logged = append(logged, file.Path, file.OldPath)
		if file.Status != Added && !slices.Contains([]string{omittedBinary, omittedPointer, omittedNested, omittedSpecial}, file.Omitted) {
			old = append(old, cmp.Or(file.OldPath, file.Path))
		}
	}
	var log string
	err = together(func() (err error) {
		lacking, err = r.writeOld(ctx, root, past.Base, old)
		return err
	}, func() (err error) {
		log, err = r.logOf(ctx, past.Commit, logged)
		return err
	})
	if err != nil || len(old) == 0 && log == "" {
		return false, err
	}
	if len(lacking) > 0 {
		log = "These have an earlier version that is not in " + PastFiles + "/: " + listPaths(lacking) + "\n\n" + log
	}
	return true, root.WriteFile(PastLog, []byte(log), 0o600)
}

// writeOld returns the paths that it did not write.
func (r *Repository) writeOld(ctx context.Context, root *os.Root, base string, paths []string) ([]string, error) {
	names := make([]string, min(len(paths), maxPastFiles))
	for i := range names {
		names[i] = base + ":" + paths[i]
	}
	written, room, full := map[string]bool{}, maxPastBytes, errors.New("no room is left")
	err := r.bare.readObjects(ctx, names, func(i int, _, kind string, content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, maxPastFileBytes+1))
		if err != nil || kind != "blob" || len(data) > maxPastFileBytes {
			return err
		}
		if room -= len(data); room < 0 {
			return full
		}
		written[paths[i]] = writeNew(root, paths[i], data)
		return nil
	})
	if errors.Is(err, full) {
		err = nil
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return written[path] }), err
}

// writeNew fails for a name that this system cannot hold, or takes for an earlier one.
func writeNew(root *os.Root, name string, data []byte) bool {
	if _, err := filepath.Localize(name); err != nil {
		return false
	}
	name = path.Join(PastFiles, name)
	_ = root.MkdirAll(path.Dir(name), 0o700) // A failure shows in the next step.
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close()) == nil
}

// logOf gives the latest commits that touched the paths, newest first.
func (r *Repository) logOf(ctx context.Context, from string, paths []string) (string, error) {
	// Git reads them by lines.
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" || strings.ContainsAny(path, "\r\n") })
	if len(paths) == 0 {
		return "", nil
	}
	if from == "" {
		head, err := r.commits(ctx, "HEAD")
		if from = head[0].id; err != nil || from == "" {
			return "", err
		}
	}
	walking, stop := context.WithTimeout(ctx, logPatience)
	defer stop()
	var log []byte
	input := strings.NewReader(from + "\n--\n" + strings.Join(paths[:min(len(paths), maxPastFiles)], "\n") + "\n")
	git := r.bare.with("GIT_LITERAL_PATHSPECS", "1").with("GIT_SHALLOW_FILE", r.shallow).with("GIT_FLUSH", "1")
	err := git.stream(walking, input, func(output *bufio.Reader) (err error) {
		log, err = io.ReadAll(io.LimitReader(output, maxLogBytes))
		return err
	}, "log", "--stdin", "--max-count="+maxLogCommits, "--no-renames", "--name-status", "--format=%ncommit %h, %as, %an%n%w(0,4,4)%B")
	if len(log) == maxLogBytes || err != nil && walking.Err() != nil {
		log, err = append(log, "\n[The log is cut here.]\n"...), context.Cause(ctx)
	}
	return security.Clean(strings.TrimLeft(string(log), "\n")), err
}
