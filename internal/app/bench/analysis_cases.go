package bench

import (
	"fmt"

	"github.com/clkit-go/clkit/imageops"
)

// An analysisCase is what a case of the kind [Analysis] has besides its chain and its input.
type analysisCase struct {
	volume bool
	// labelling, if set, is a chain that makes the case's input from the pattern, and is not timed.
	labelling string
	// intensity, if set, is the depth of the samples under the labels: the case ends in a table of objects.
	intensity imageops.Depth
	// reach is how far a chain of windows reads. Any other chain has a check of its whole result.
	reach int
	check imageCheck
	// whole says that the Go form is fast enough to judge all of the result.
	whole bool
	// budgets, if set, is the size of the input as a multiple of the device's budget.
	budgets int
	// The case is set against scale times the time of the case named usual, if there is one.
	usual string
	scale float64
}

// hardPatterns are the masks on which a method for objects is most likely to be slow.
var hardPatterns = []string{"spiral", "chequerboard", "full", "empty", "pinhole"}

// analysisCases are the rows of bench/analysis.py, whose peers know them by their names.
func analysisCases() (cases []Case) {
	add := func(name, chain string, depth imageops.Depth, content string, a analysisCase) {
		cases = append(cases, Case{Name: "analysis/" + name, Kind: Analysis, Chain: chain, Input: Input{1, depth, content}, analysis: a})
	}
	onMasks := func(operation, chain string, a analysisCase) {
		add(operation+"/blobs", chain, imageops.Uint8, "blobs", a)
		volume := a
		volume.volume = true
		add(operation+"/volume", chain, imageops.Uint8, "blobs", volume)
		for _, pattern := range hardPatterns {
			chain, hard := chain, a
			hard.usual, hard.scale = "analysis/"+operation+"/blobs", 1
			// Only by their sides are the squares so many objects.
			if pattern == "chequerboard" && chain == "label" {
				chain = "label:touch=side"
			} else if pattern == "chequerboard" && a.labelling != "" {
				hard.labelling = "label:touch=side"
			}
			add(operation+"/"+pattern, chain, imageops.Uint8, pattern, hard)
		}
	}
	onMasks("label", "label", analysisCase{check: checkComponents})
	onMasks("distance", "distance", analysisCase{check: checkDistances})
	onMasks("split", "split", analysisCase{check: checkParts})
	onMasks("measure", "", analysisCase{labelling: "label", intensity: imageops.Uint16})
	add("measure/floats", "", imageops.Uint8, "blobs", analysisCase{labelling: "label", intensity: imageops.Float32})
	add("gauss/volume", "gauss:2", imageops.Float32, "noise", analysisCase{volume: true, reach: 6})
	add("median/volume", "median:3", imageops.Uint16, "noise", analysisCase{volume: true, reach: 1})
	for _, size := range []int{25, 51, 101, 201} {
		a := analysisCase{reach: size - 1}
		if size > 25 {
			a.usual, a.scale = "analysis/tophat/25", float64(size)/25
		}
		add(fmt.Sprint("tophat/", size), fmt.Sprintf("tophat:%d:disc", size), imageops.Uint16, "noise", a)
	}
	add("nuclei/table", "gauss:2,otsu,fillholes,split,select:30:edge=drop", imageops.Uint16, "nuclei",
		analysisCase{intensity: imageops.Uint16})

	for _, c := range [][2]string{
		{"smooth", "median,gauss:2"}, {"label", "threshold,label"}, {"distance", "threshold,distance"}, {"measure", "threshold,label"},
	} {
		for _, times := range []int{1, 2, 4} {
			a := analysisCase{volume: true, budgets: times}
			if c[0] == "measure" {
				a.intensity = imageops.Uint16
			}
			if times > 1 {
				a.usual, a.scale = "analysis/budget/"+c[0]+"/1", float64(times)
			}
			add(fmt.Sprintf("budget/%s/%d", c[0], times), c[1], imageops.Uint16, "blobs", a)
		}
	}
	return cases
}

// adaptiveCases are the rows of bench/adaptive.py.
func adaptiveCases() (cases []Case) {
	for _, row := range [][3]string{
		{"canny/plain", "canny:0", "grey8/photo"},
		{"canny/blurred", "canny", "grey8/photo"},
		{"bilateral/rgb", "bilateral", "rgb8/photo"},
		{"clahe/grey", "clahe", "grey8/photo"},
	} {
		c := imageCase("adaptive/"+row[0], Analysis, row[1], row[2])
		c.analysis.whole = true
		cases = append(cases, c)
	}
	return cases
}
