package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

// openWithoutName makes a file that goes with the process, however that ends.
// It fails on file systems that have none, such as NFS and FAT.
func openWithoutName(folder string, permissions fs.FileMode) (*os.File, error) {
	if _, err := os.Stat(descriptors); err != nil {
		return nil, errors.ErrUnsupported // it could never be named
	}
	return os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, permissions)
}

func giveName(file *os.File, name string) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(descriptor uintptr) {
		err = unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(descriptor)), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	})
	return cmp.Or(closed, err)
}
