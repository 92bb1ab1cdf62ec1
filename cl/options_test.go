package cl

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestMacroNamesFollowTheirGrammar(t *testing.T) {
	grammar := regexp.MustCompile(`^[A-Za-z_]\w*(\([\w, .]*\))?$`)
	names := rapid.OneOf(rapid.StringMatching(grammar.String()), rapid.StringMatching(`[aZ_7é-]{0,3}\(?[b, .(\n]{0,2}\)?[x)]?`))
	rapid.Check(t, func(t *rapid.T) {
		if name := names.Draw(t, "name"); isMacroName(name) != grammar.MatchString(name) {
			t.Fatalf("isMacroName(%q) is %v", name, isMacroName(name))
		}
	})
}

func TestARecipeIsOneAllocation(t *testing.T) {
	var r recipe
	allocations := testing.AllocsPerRun(10, func() {
		r, _ = newRecipe("source", []BuildOption{WithDefine("A", "1"), WithFlags(" -w "), WithFileName("a.cl"), WithDefine("B(x)", "x + 1")})
	})
	if want := (recipe{source: "source", defines: "#define A 1\n#define B(x) x + 1\n", flags: "-w", file: "a.cl"}); r != want || allocations > 1 {
		t.Errorf("got %+v in %v allocations, want %+v in 1", r, allocations, want)
	}
}
