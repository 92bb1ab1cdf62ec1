package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/ndtest"
	"github.com/clkit-go/clkit/nd"
)

func TestRun(t *testing.T) {
	ndtest.EverywhereIfFull(t, func(t *testing.T, on *nd.Device) {
		var out strings.Builder
		if err := run(t.Context(), on, &out); err != nil {
			t.Fatal(err)
		}
		var worst float64
		if _, err := fmt.Sscanf(out.String(), "256 unknowns, each within %g", &worst); err != nil || !(worst < 1e-4) {
			t.Errorf("got %q", &out)
		}
	})
}
