package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// Before this version, which came with Linux 6.2, Landlock lets any file be truncated.
	minLandlockABI = 3

	fileWrites = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// REFER allows renames and links between writable folders.
	folderWrites = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	// These are granted nowhere: a new device node could stand for a whole disk.
	deviceCreation = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// CanConfine reports whether the system can enforce Spec.Writable.
func CanConfine() bool { return landlockABI() >= minLandlockABI }

// restrictWrites limits nothing if writable is empty.
func restrictWrites(writable []string) error {
	if len(writable) == 0 {
		return nil
	}
	return restrict(folderWrites|deviceCreation, func(rules ruleset) error {
		for _, path := range writable {
			if err := allowWrites(rules, path); err != nil {
				return err
			}
		}
		return nil
	})
}

func allowWrites(rules ruleset, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // What cannot be reached stays closed to writes.
	}
	defer func() { _ = syscall.Close(fd) }()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return rules.allow(fd, folderWrites)
	}
	return rules.allow(fd, fileWrites)
}
