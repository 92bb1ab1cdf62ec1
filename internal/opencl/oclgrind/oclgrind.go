// Package oclgrind finds the Oclgrind emulator, which reports a kernel's races
// and bad accesses.
package oclgrind

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Selector opens the emulator in a process that has its [Environment].
const Selector = "emulator"

// Environment returns the variables, each as NAME=value, that make the emulator
// a process's only OpenCL driver, and send its findings to a file.
func Environment(logPath string) ([]string, error) {
	library, err := Library()
	if err != nil {
		return nil, err
	}
	return []string{"CLKIT_OPENCL_LIBRARY=" + library, "OCLGRIND_LOG=" + logPath, "OCLGRIND_DATA_RACES=1"}, nil
}

// Library finds the emulator's driver, which is installed near its command.
func Library() (string, error) {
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
