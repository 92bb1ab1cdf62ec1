package bench

import (
	"math"
	"testing"
)

func TestAWrongExpressionIsNotTimed(t *testing.T) {
	ctx := t.Context()
	for _, c := range Select("nd") {
		if c.problem == nil || c.onHost {
			continue
		}
		made, err := newNDBenchmark(ctx, Config{Dim: 70}, c)
		must(t, err)
		b := made.(*ndBenchmark)
		got, err := floatsOf(ctx, b.build())
		must(t, err)
		if _, err := b.check(ctx, got); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
		last := &got[len(got)-1]
		if *last += 0.001 * float32(math.Abs(float64(*last))+1); b.want == nil {
			*last = 20
		}
		if _, err := b.check(ctx, got); err == nil {
			t.Errorf("%s: a wrong result passed", c.Name)
		}
	}
}
