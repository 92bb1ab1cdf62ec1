package userkernel

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/opencl/oclgrind"
)

// Oclgrind reports a mistake for each work-item that makes it. Its own limit of
// 1,000 would let the first mistake hide the rest.
const maxReports = 50_000

// oclgrindEnvironment makes a worker use the emulator, with limits like a GPU's.
func oclgrindEnvironment(logPath string) ([]string, error) {
	environment, err := oclgrind.Environment(logPath)
	if err != nil {
		return nil, fmt.Errorf("--check needs the Oclgrind emulator, and %w. To install it: apt install oclgrind (Debian, Ubuntu), "+
			"conda install -c conda-forge oclgrind, or see https://github.com/jrprice/Oclgrind", err)
	}
	return append(environment,
		fmt.Sprint("OCLGRIND_MAX_ERRORS=", maxReports),
		"OCLGRIND_BUILD_OPTIONS=-cl-opt-disable", // the optimiser merges lines, and removes mistakes
		fmt.Sprint("OCLGRIND_LOCAL_MEM_SIZE=", 64<<10), fmt.Sprint("OCLGRIND_GLOBAL_MEM_SIZE=", 2<<30),
	), nil
}
