package workspace

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// manyFiles is where waiting once, for other programs' writes too, beats waiting for each file.
const manyFiles = 64

// syncsInBulk says that syncAll will do for so many new files. A network or FUSE
// file system may not pass it on.
func syncsInBulk(root *os.Root, files int) bool {
	var system unix.Statfs_t
	local := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}
	return files >= manyFiles && unix.Statfs(root.Name(), &system) == nil && slices.Contains(local, uint32(system.Type))
}

func syncAll(root *os.Root) error {
	folder, err := root.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}
