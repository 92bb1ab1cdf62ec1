package imagecmd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/app/engine"
)

// Remarks ends a summary, as in ", dark.tif taken as counts, otsu at 107, verified,".
func Remarks(verified bool, notes []string, findings ...engine.Findings) string {
	var spacings []float64
	levels := map[string][]float64{}
	for _, found := range findings {
		for _, u := range found.Units {
			notes = append(notes, fmt.Sprintf("%s taken as %s", u.Picture, u.Units))
		}
		for _, level := range found.Levels {
			levels[level.Stage] = append(levels[level.Stage], level.Level)
		}
		if found.Spacing != 0 {
			spacings = append(spacings, found.Spacing)
		}
	}
	notes = slices.Compact(slices.Sorted(slices.Values(notes)))
	if spacings != nil {
		notes = append(notes, "spacing "+span(spacings))
	}
	for _, stage := range slices.Sorted(maps.Keys(levels)) {
		notes = append(notes, stage+" at "+span(levels[stage]))
	}
	if verified {
		notes = append(notes, "verified")
	}
	if len(notes) == 0 {
		return ""
	}
	return ", " + strings.Join(notes, ", ") + ","
}

func span(values []float64) string {
	low, high := slices.Min(values), slices.Max(values)
	if low == high {
		return fmt.Sprintf("%.7g", low)
	}
	return fmt.Sprintf("%.7g to %.7g", low, high)
}
