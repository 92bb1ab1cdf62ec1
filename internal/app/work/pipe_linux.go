package work

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// WidenPipe has a reader or writer hold [PipeBytes], if it is a pipe and the system agrees. With
// the usual 64 KB, the processes at its ends would wake each other a hundred times a frame.
func WidenPipe(end any) {
	if wrapper, ok := end.(interface{ Unwrap() io.Writer }); ok {
		end = wrapper.Unwrap()
	}
	file, ok := end.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if size, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0); err == nil && size < PipeBytes {
				_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, PipeBytes)
			}
		})
	}
}
