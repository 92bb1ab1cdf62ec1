package userkernel

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	oclgrindName = "Oclgrind" // of its platform

	// Oclgrind reports a mistake for each work-item that makes it. Its own limit of
	// 1,000 would let the first mistake hide the rest.
	maxReports = 50_000
)

// oclgrindEnvironment makes a worker use the emulator, with limits like a GPU's.
func oclgrindEnvironment(logPath string) ([]string, error) {
	library, err := oclgrindLibrary()
	if err != nil {
		return nil, fmt.Errorf("--check needs the Oclgrind emulator, and %w. To install it: apt install oclgrind (Debian, Ubuntu), "+
			"conda install -c conda-forge oclgrind, or see https://github.com/jrprice/Oclgrind", err)
	}
	return []string{
		"CLKIT_OPENCL_LIBRARY=" + library, "OCLGRIND_LOG=" + logPath, "OCLGRIND_DATA_RACES=1",
		fmt.Sprint("OCLGRIND_MAX_ERRORS=", maxReports),
		"OCLGRIND_BUILD_OPTIONS=-cl-opt-disable", // the optimiser merges lines, and removes mistakes
		fmt.Sprint("OCLGRIND_LOCAL_MEM_SIZE=", 64<<10), fmt.Sprint("OCLGRIND_GLOBAL_MEM_SIZE=", 2<<30),
	}, nil
}

// oclgrindLibrary finds the emulator's driver, which is installed near its command.
func oclgrindLibrary() (string, error) {
	command, err := exec.LookPath("oclgrind")
	if err != nil {
		return "", errors.New("there is no oclgrind on the PATH")
	}
	if target, err := filepath.EvalSymlinks(command); err == nil {
		command = target
	}
	prefix := filepath.Dir(filepath.Dir(command))
	for _, name := range []string{"liboclgrind-rt-icd.so", "liboclgrind-rt.dylib", "oclgrind-rt-icd.dll"} {
		for _, folder := range []string{"lib/oclgrind", "lib64/oclgrind", "lib", "lib64"} {
			if _, err := os.Stat(filepath.Join(prefix, folder, name)); err == nil {
				return filepath.Join(prefix, folder, name), nil
			}
		}
	}
	return "", fmt.Errorf("its library liboclgrind-rt-icd is not under %s", prefix)
}
