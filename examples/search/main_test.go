package main

import (
	"regexp"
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
		// The noise leaves a cosine of about 1/√2, and chance gives under 0.4.
		want := regexp.MustCompile(`^\[\[ *42 .*\n \[7777 .*\n\[\[0\.[67]\d* +0\.[23].*\n \[0\.[67]\d* +0\.[23].*\n$`)
		if !want.MatchString(out.String()) {
			t.Errorf("got\n%s", &out)
		}
	})
}
