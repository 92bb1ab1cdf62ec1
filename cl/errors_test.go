package cl

import (
	"strings"
	"testing"
)

func TestABuildErrorWithNoCauseBlamesTheDriversCache(t *testing.T) {
	const status, verdict = "clBuildProgram: CL_BUILD_PROGRAM_FAILURE, with the flags \"\"\n", "Device pthread failed to build the program\n"
	for log, blames := range map[string]bool{
		status + verdict: true,
		status:           false,
		"error: k.cl:1:2: expected ';'\n" + verdict:                          false,
		status + "Error(s) while linking:\nCannot find symbol f\n" + verdict: false,
	} {
		message := (&BuildError{File: "k.cl", Device: "pthread", Log: log}).Error()
		if strings.Contains(message, "POCL_CACHE_DIR") != blames {
			t.Errorf("the cache is to blame: %v, but the error is\n%s", blames, message)
		}
	}
}
