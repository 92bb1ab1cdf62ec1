//go:build unix

package batch

import (
	"io/fs"
	"syscall"
)

// stamp goes by the inode, since the frames from one archive may all have one size and time.
func stamp(info fs.FileInfo) (s [2]int64) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		s[0] = int64(stat.Ino)
	}
	return s
}
