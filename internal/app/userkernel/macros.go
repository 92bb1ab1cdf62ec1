package userkernel

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// groupInMacro matches what stands for the work-group's size in a macro's value.
var groupInMacro = regexp.MustCompile(groupWord + `(?:\.(x|y|z|items))?\b`)

// A recipe is how the source is compiled.
type recipe struct {
	Defines []Setting
	Flags   string
}

// groupWords returns what follows each @group: "x", "y", "z", "items", or "" for the side of a square.
func (r recipe) groupWords() (words []string) {
	for _, found := range groupInMacro.FindAllStringSubmatch(fmt.Sprint(r.Defines, r.Flags), -1) {
		words = append(words, found[1])
	}
	return words
}

// followsGroup reports whether each work-group size needs a program of its own.
func (r recipe) followsGroup() bool { return r.groupWords() != nil }

// forGroup puts a work-group's size in the place of @group.
func (r recipe) forGroup(group Sides) (recipe, error) {
	side := slices.Max(group)
	if slices.Contains(r.groupWords(), "") && !group.isSquareAlong(group) {
		return r, callError("%s in a macro is the side of a work-group, and %v has several: write %[1]s.x, %[1]s.y, %[1]s.z or %[1]s.items", groupWord, group)
	}
	full := group.padded(3)
	sizes := map[string]int{"": side, ".x": full[0], ".y": full[1], ".z": full[2], ".items": group.items()}
	fill := func(text string) string {
		return groupInMacro.ReplaceAllStringFunc(text, func(word string) string { return strconv.Itoa(sizes[word[len(groupWord):]]) })
	}
	filled := recipe{Flags: fill(r.Flags)}
	for _, define := range r.Defines {
		filled.Defines = append(filled.Defines, Setting{define.Name, fill(define.Value)})
	}
	return filled, nil
}

// isSquareAlong reports whether s has one length wherever model is longer than 1, and is 1 elsewhere.
func (s Sides) isSquareAlong(model Sides) bool {
	for i, side := range s {
		if model[i] > 1 && side != slices.Max(s) || model[i] == 1 && side != 1 {
			return false
		}
	}
	return true
}

// keepSuitable drops the groups that have no one side, if a macro needs it.
func (r recipe) keepSuitable(groups []Sides, model Sides) []Sides {
	needsSide := slices.Contains(r.groupWords(), "")
	return slices.DeleteFunc(groups, func(group Sides) bool { return needsSide && !group.isSquareAlong(model) })
}

// describe says what the macros that follow the work-group came to.
func (r recipe) describe(group Sides) (sentences []string) {
	for _, define := range r.Defines {
		if one := (recipe{Defines: []Setting{define}}); one.followsGroup() {
			filled, _ := one.forGroup(group) // it was built so
			sentences = append(sentences, fmt.Sprintf("%s is %s in groups of %v", define.Name, filled.Defines[0].Value, group))
		}
	}
	return sentences
}
