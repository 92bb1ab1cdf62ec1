package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/ndtest"
	"github.com/clkit-go/clkit/nd"
)

func TestRun(t *testing.T) {
	ndtest.Everywhere(t, func(t *testing.T, on *nd.Device) {
		var out strings.Builder
		if err := run(t.Context(), on, &out); err != nil {
			t.Fatal(err)
		}
		var pi float64
		if _, err := fmt.Sscanf(out.String(), "π is about %f", &pi); err != nil || math.Abs(pi-math.Pi) > 0.0033 { // four standard errors
			t.Errorf("got %q", &out)
		}
	})
}
