//go:build linux && (amd64 || arm64) && !noopencl

package dynlib

import (
	"strings"
	"testing"
)

func TestLoad(t *testing.T) {
	type lengths struct {
		Length func(string) uintptr `c:"strlen"`
	}
	libc := Library{Name: "libc", Version: "6"}
	if c, err := Load[lengths](libc); err != nil || c.Length("seven 7") != 7 {
		t.Errorf("strlen: %v", err)
	}
	_, err := Load[lengths](Library{Name: "libclkit-absent", Version: "1", Debian: "absent1"})
	if err == nil || !strings.Contains(err.Error(), "apt install absent1") {
		t.Errorf("without the library: %v", err)
	}
	_, err = Load[struct {
		Absent func() `c:"clkit_absent"`
	}](libc)
	if err == nil || !strings.Contains(err.Error(), "newer one (libc.so.6 lacks clkit_absent)") {
		t.Errorf("without the function: %v", err)
	}
}
