//go:build !unix

package progcache

import (
	"io/fs"
	"os"
)

const readFlags = os.O_RDONLY

// checkPrivate leaves the matter to the access lists of the user's profile.
func checkPrivate(fs.FileInfo) error { return nil }
