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
		if want := "tones at 440 and 1320 Hz\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}
