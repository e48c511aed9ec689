package proc

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Landlock only allows. So the fence allows reading every entry of each folder on the way to a fenced file, except
// the fenced files and those folders. Two gaps follow from that:
//
//   - An entry that appears directly in one of those folders after the start has no rule, so it can be written and
//     not read. That is a new ~/.tool if the repository is in the home folder, or a new /tmp/name if it is in /tmp.
//   - A hard link to a fenced file, or a second mount of it, can be read if it lies in any other folder.

const (
	// Before this version, which came with Linux 5.19, Landlock refuses every rename between folders.
	minFenceABI = 2

	reads = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
)

// CanFence reports whether the system can enforce Spec.Unreadable.
func CanFence() bool { return landlockABI() >= minFenceABI }

// inode tells files apart as a rule does, which holds for every name of its file.
type inode struct {
	major, minor uint32
	number       uint64
}

// fence is what gets no rule. Paths in it have no links.
type fence struct {
	files, folders map[string]bool
	inodes         map[inode]bool
}

// restrictReads enforces spec.Unreadable. It limits nothing if none of those files exists.
func restrictReads(spec Spec) error {
	f := planFence(spec.Unreadable)
	if len(f.files) == 0 {
		return nil
	}
	f.makeCaches(spec)
	return restrict(reads|unix.LANDLOCK_ACCESS_FS_REFER, func(rules ruleset) error {
		if err := allowMoves(rules); err != nil {
			return err
		}
		for folder := range f.folders {
			if err := f.allowEntries(rules, folder, spec); err != nil {
				return err
			}
		}
		return nil
	})
}

func planFence(paths []string) fence {
	f := fence{files: map[string]bool{}, folders: map[string]bool{}, inodes: map[inode]bool{}}
	resolved := map[string]string{}
	for _, path := range paths {
		id, kind, err := identify(unix.AT_FDCWD, path)
		if err != nil || kind != unix.S_IFREG {
			continue
		}
		parent, name := filepath.Split(path)
		folder, known := resolved[parent]
		if !known {
			if folder, err = filepath.EvalSymlinks(parent); err != nil {
				continue // It has just vanished.
			}
			resolved[parent] = folder
		}
		f.files[filepath.Join(folder, name)], f.inodes[id] = true, true
		for ; !f.folders[folder]; folder = filepath.Dir(folder) {
			f.folders[folder] = true
			if id, _, err := identify(unix.AT_FDCWD, folder); err == nil {
				f.inodes[id] = true
			}
		}
	}
	return f
}

// identify follows no final link, and does not wait for a network's file server.
func identify(dirfd int, path string) (id inode, kind uint16, err error) {
	var stat unix.Statx_t
	err = unix.Statx(dirfd, path, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW|unix.AT_STATX_DONT_SYNC,
		unix.STATX_TYPE|unix.STATX_INO, &stat)
	return inode{stat.Dev_major, stat.Dev_minor, stat.Ino}, stat.Mode & unix.S_IFMT, err
}

// allowMoves permits renames and links between folders. The kernel still refuses one that would make a file readable.
func allowMoves(rules ruleset) error {
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(root) }()
	return rules.allow(root, unix.LANDLOCK_ACCESS_FS_REFER)
}

func (f fence) allowEntries(rules ruleset, folder string, spec Spec) error {
	allow := func(dirfd int, prefix string, names []string) error {
		for _, name := range names {
			if path := filepath.Join(folder, name); !f.files[path] && !f.folders[path] {
				if err := f.allowEntry(rules, dirfd, prefix+name); err != nil {
					return err
				}
			}
		}
		return nil
	}
	listing, err := os.Open(folder)
	if err == nil {
		defer closeFiles(listing)
	}
	for err == nil {
		var names []string
		names, err = listing.Readdirnames(4096)
		if err := allow(int(listing.Fd()), "", names); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	// Some systems let nobody list /home.
	return allow(unix.AT_FDCWD, folder+"/", entriesNamed(spec, folder))
}

func (f fence) allowEntry(rules ruleset, dirfd int, path string) error {
	// A link needs no rule, and one on its target could cover a fenced file.
	fd, err := unix.Openat(dirfd, path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // It has vanished, or is out of the command's reach too.
	}
	defer func() { _ = syscall.Close(fd) }()
	if id, kind, err := identify(fd, ""); err != nil || kind == unix.S_IFLNK || f.inodes[id] {
		return nil //nolint:nilerr // As above.
	}
	// EBADFD is for the kernel's own files, such as a mounted namespace, which Landlock never limits.
	if err := rules.allow(fd, reads); !errors.Is(err, unix.EBADFD) {
		return err
	}
	return nil
}

// entriesNamed returns the entries of folder that the command's program, folders and variables lead through.
func entriesNamed(spec Spec, folder string) []string {
	paths := slices.Concat([]string{spec.Path, spec.Dir}, spec.Writable)
	for _, entry := range spec.Env {
		_, value, _ := strings.Cut(entry, "=")
		paths = append(paths, filepath.SplitList(value)...)
	}
	var names []string
	for _, path := range paths {
		target, _ := filepath.EvalSymlinks(path)
		if rest, found := strings.CutPrefix(target, strings.TrimSuffix(folder, "/")+"/"); found {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return names
}

// makeCaches makes the folders that the project's tools would make in a fenced home, while they can still get a
// rule. A command with limited writes could not make them anyway.
func (f fence) makeCaches(spec Spec) {
	var home string
	for _, entry := range spec.Env {
		if value, found := strings.CutPrefix(entry, "HOME="); found {
			home, _ = filepath.EvalSymlinks(value)
		}
	}
	if !f.folders[home] || len(spec.Writable) > 0 {
		return
	}
	for sign, names := range map[string]string{
		".": ".cache", "package.json": ".npm", "pnpm-lock.yaml": ".local", "go.mod": "go .config", "Cargo.toml": ".cargo",
		"pom.xml": ".m2", "gradlew": ".gradle", "build.gradle": ".gradle", "build.gradle.kts": ".gradle",
	} {
		if _, err := os.Lstat(sign); err != nil {
			continue
		}
		for name := range strings.FieldsSeq(names) {
			_ = os.Mkdir(filepath.Join(home, name), 0o700) // It usually exists.
		}
	}
}
