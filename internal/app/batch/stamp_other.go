//go:build !unix

package batch

import "io/fs"

// stamp makes do with size and time, since [os.SameFile] gives nothing to hash.
func stamp(info fs.FileInfo) [2]int64 { return [2]int64{info.Size(), info.ModTime().UnixNano()} }
