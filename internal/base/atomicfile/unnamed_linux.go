package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

var hasDescriptors = sync.OnceValue(func() bool {
	_, err := os.Stat(descriptors)
	return err == nil
})

// openWithoutName makes a file that goes with the process, however that ends.
// It fails on file systems that have none, such as NFS and FAT.
func openWithoutName(folder string, permissions fs.FileMode) (*os.File, error) {
	if !hasDescriptors() {
		return nil, errors.ErrUnsupported // it could never be named
	}
	// O_NONBLOCK means nothing to a regular file, and spares four calls in which Go would set and clear it.
	return os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE|unix.O_NONBLOCK, permissions)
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
