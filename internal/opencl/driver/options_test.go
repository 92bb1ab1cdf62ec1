package driver

import "testing"

func TestSpellOptions(t *testing.T) {
	for options, want := range map[string]string{
		"":                         "",
		" -w  -DA=1\t-D B\n":       "-w -DA=1 -D B",
		"-I. -I  inc":              "-I . -I inc",
		`-I"a  b"  -DS='x  -Iy' "`: `-I "a  b" -DS='x  -Iy' "`,
	} {
		if got := spellOptions(options); got != want {
			t.Errorf("%q became %q, want %q", options, got, want)
		}
	}
}
