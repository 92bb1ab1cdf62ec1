package bench

import (
	"context"
	"slices"
)

func stagesCases() (cases []Case) {
	for _, c := range [][3]string{
		{"gauss/10", "gauss:10", "greyf/noise"},
		{"gauss/30", "gauss:30", "greyf/noise"},
		{"gauss/100", "gauss:100", "greyf/noise"},
		{"resize/half", "resize:scale=1/2", "rgb8/noise"},
		{"resize/eighth", "resize:scale=1/8", "rgb8/noise"},
		{"turn/rgb8", "rotate:90", "rgb8/noise"},
		{"turn/grey8", "rotate:90", "grey8/noise"},
		{"turn/greyf", "rotate:90", "greyf/noise"},
		{"normalize/noise", "normalize", "greyf/noise"},
		{"normalize/photo", "normalize", "greyf/photo"},
		{"equalize/noise", "equalize", "rgb8/noise"},
		{"equalize/photo", "equalize", "rgb8/photo"},
	} {
		cases = append(cases, imageCase("stages/"+c[0], Stages, c[1], c[2]))
	}
	return cases
}

type stagesBenchmark struct{ *chainBenchmark }

func newStagesBenchmark(ctx context.Context, config Config, c Case) (benchmark, error) {
	chain, err := newChainBenchmark(ctx, config, c)
	if err != nil {
		return nil, err
	}
	return stagesBenchmark{chain.(*chainBenchmark)}, nil
}

func (b stagesBenchmark) run(ctx context.Context, result *Result) error {
	if err := b.chainBenchmark.run(ctx, result); err != nil || b.Device == nil {
		return err
	}
	if slices.Contains([]string{"normalize", "equalize"}, b.Chain) { // they read the image to measure it first
		result.Bytes += float64(b.in.NumBytes())
	}
	return b.besideCopy(ctx, result)
}
