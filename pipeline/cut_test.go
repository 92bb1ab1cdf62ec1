package pipeline_test

import (
	"fmt"
	"image"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// The programs are those of the conformance tests.
func TestLongPassesAreCut(t *testing.T) {
	dev := cltest.Cutting(t, 50)
	cases := append([]trial{trials[1]}, trials[8:]...)
	if cltest.Full() {
		cases = allTrials()
	}
	for _, kind := range schedules(t) {
		for _, c := range cases {
			t.Run(fmt.Sprint(kind, " ", c), func(t *testing.T) {
				ctx := schedule.With(schedule.Force(t.Context(), kind), "fused.items=32,fused.strip=64")
				bounded := []string{"make_tables"}             // clahe's, whose work follows its tiles
				if strings.Contains(c.chain, "crop:0:0:1:1") { // a logo that does not grow
					bounded = append(bounded, "overlay")
				}
				cltest.CheckCuts(t, func(scale int) { c.check(ctx, t, dev, []image.Point{{257, 131 * scale}}, nil) }, bounded...)
			})
		}
	}
}
