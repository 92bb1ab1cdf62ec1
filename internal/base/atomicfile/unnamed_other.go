//go:build !linux

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// Only Linux can make a file first and name it later.

func openWithoutName(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

func giveName(*os.File, string) error { return errors.ErrUnsupported }
