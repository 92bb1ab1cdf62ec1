//go:build unix

package progcache

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// readFlags follow no link, and do not wait for a pipe's writer.
const readFlags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// checkPrivate returns an error if anyone but this user and root could have written
// to a file or a folder. Root's will do, so that an image can ship a warm cache.
func checkPrivate(info fs.FileInfo) error {
	user := os.Geteuid()
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Uid != 0 && int(stat.Uid) != user {
		return errors.New("it belongs to another user")
	}
	// Many systems give each user a group of the same number, and let it write.
	ownGroup := int(stat.Gid) == user && os.Getegid() == user
	if mode := info.Mode(); mode&0o002 != 0 || mode&0o020 != 0 && !ownGroup {
		return errors.New("other users can write to it")
	}
	return nil
}
