package stamp

import (
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// basicInfo is FILE_BASIC_INFO, the only place where Windows tells the change time.
type basicInfo struct {
	created, accessed, written, changed windows.Filetime
	_                                   uint64
}

func inspect(p Place) (found Stamp, accessed int64, err error) {
	path := p.Path
	info, err := os.Lstat(path)
	if err != nil {
		return Stamp{}, 0, err
	}
	found = Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
	if found.Mode&fs.ModeIrregular != 0 {
		// A junction, as npm makes for a workspace, is a link to us.
		if _, err := os.Readlink(path); err == nil {
			found.Mode = found.Mode.Perm() | fs.ModeSymlink
		}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|windows.O_FILE_FLAG_OPEN_REPARSE_POINT|windows.O_FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return Stamp{}, 0, err
	}
	defer file.Close()
	var times basicInfo
	err = windows.GetFileInformationByHandleEx(windows.Handle(file.Fd()), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&times)), uint32(unsafe.Sizeof(times)))
	if err != nil {
		return Stamp{}, 0, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	found.Changed, found.Inode = times.changed.Nanoseconds(), uint64(times.created.Nanoseconds())
	return found, times.accessed.Nanoseconds(), nil
}
