package main

import (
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
		if want := "[[-4.0 1.0] [2.0 6.0] [5.0 -3.0]]\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}
