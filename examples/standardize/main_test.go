package main

import (
	"strings"
	"testing"
)

func TestScores(t *testing.T) {
	for numbers, want := range map[string]string{
		"2 4 4 4 5 5 7 9": "[-1.50 -0.50 -0.50 -0.50 0.00 0.00 1.00 2.00]\n", // mean 5, deviation 2
		"3 3":             "[0.00 0.00]\n",
		"":                "[]\n",
	} {
		var out strings.Builder
		if err := run(t.Context(), &out, strings.Fields(numbers)); err != nil || out.String() != want {
			t.Errorf("%q gave %q and %v, want %q", numbers, &out, err, want)
		}
	}
}
