// Package oclgrind finds the Oclgrind emulator.
package oclgrind

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

