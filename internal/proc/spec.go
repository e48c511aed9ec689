package proc

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Spec describes a process to start.
type Spec struct {
	// Path is the program's absolute path. Nothing is searched.
	Path string
	// Args are the arguments, without the program's name.
	Args []string
	// Dir is the working folder; empty means ours.
	Dir string
	// Env is the whole environment: nil means empty, never inherited. The last entry for a name wins.
	Env []string
	// MergeStderr sends standard error to Stdout.
	MergeStderr bool
	// Hold optionally names a lock file, created with mode 0600. It is under a shared flock(2) from before the
	// start until the tree is gone, even if we are killed, so an exclusive lock on it proves that the tree has
	// ended. The process starts without it if the file cannot be opened or stays exclusively locked.
	// Windows ignores Hold: there the kernel ends the tree together with us.
	Hold string
	// Writable, unless empty, lists the only files and folders that the tree may write to, by absolute paths. Links
	// in them are followed, and those that are missing are left out. Start fails unless CanConfine.
	Writable []string
	// Unreadable lists files that the tree may neither read nor execute, by absolute paths. Links on the way to a
	// file are followed. A path that is missing, or is itself a link or a folder, is left out. The list is ignored
	// unless CanFence.
	//
	// While a file is fenced, the tree cannot gain privileges (sudo) or mount. Nor can it read what is made or
	// replaced, after the start, directly in one of the folders that lead to that file.
	Unreadable []string
	// MemoryMiB, if above zero, caps the memory of the whole tree, which is killed when it takes more: see
	// Exit.PeakMiB. Linux and macOS are polled, so a tree can overshoot briefly. Windows counts committed memory.
	MemoryMiB int
}

// Exit says how a process ended.
type Exit struct {
	// Code is the exit status, or -1 if a signal ended the process.
	Code int
	// Signal describes that signal, such as "killed". On Windows only Stop sets it.
	Signal string
	// PeakMiB is what the tree took, if it was killed for Spec.MemoryMiB. Otherwise it is zero.
	PeakMiB int
}

// String returns "exit 1" or "signal: killed".
func (e Exit) String() string {
	if e.Signal != "" {
		return "signal: " + e.Signal
	}
	return "exit " + strconv.Itoa(e.Code)
}

var errRelativePath = errors.New("the path is not absolute")

func (s Spec) validate() error {
	if !isAbs(s.Path) {
		return s.startError(errRelativePath)
	}
	for _, text := range slices.Concat([]string{s.Path, s.Dir}, s.Args, s.Env, s.Writable, s.Unreadable) {
		if strings.Contains(text, "\x00") {
			return s.startError(syscall.EINVAL)
		}
	}
	for _, path := range s.Unreadable {
		if !isAbs(path) {
			return &fs.PathError{Op: "fence", Path: path, Err: errRelativePath}
		}
	}
	if len(s.Writable) > 0 && !CanConfine() {
		return s.startError(errors.ErrUnsupported)
	}
	if s.Dir == "" {
		return nil
	}
	// The system reports a missing folder and a missing program alike, so the folder is looked at first.
	info, err := os.Stat(s.Dir)
	if err != nil {
		return &fs.PathError{Op: "chdir", Path: s.Dir, Err: errors.Unwrap(err)}
	}
	if !info.IsDir() {
		return &fs.PathError{Op: "chdir", Path: s.Dir, Err: syscall.ENOTDIR}
	}
	return nil
}

func (s Spec) startError(cause error) error {
	return &fs.PathError{Op: "start", Path: s.Path, Err: cause}
}

// uniqueEnv keeps the last entry for each name, since programs disagree on which duplicate counts.
func uniqueEnv(env []string) []string {
	seen := make(map[string]bool, len(env))
	unique := make([]string, 0, len(env))
	for _, entry := range slices.Backward(env) {
		if entry == "" {
			continue
		}
		if name := envName(entry); !seen[name] {
			seen[name] = true
			unique = append(unique, entry)
		}
	}
	slices.Reverse(unique)
	return unique
}

// envName returns the name in a non-empty entry, in the form in which the system compares names.
func envName(entry string) string {
	// The first character is skipped because Windows has names such as "=C:".
	rest, _, _ := strings.Cut(entry[1:], "=")
	name := entry[:1+len(rest)]
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}
