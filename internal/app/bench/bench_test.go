package bench

import (
	"errors"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBuiltInCasesAreValid(t *testing.T) {
	for _, c := range builtIn() {
		if found := Select(c.Name); len(found) != 1 {
			t.Errorf("%s selects %d cases", c.Name, len(found))
		}
		if !slices.ContainsFunc(Groups, func(g struct{ Name, Help string }) bool { return g.Name == prefixes(c.Name)[0] }) {
			t.Errorf("%s is in no group", c.Name)
		}
		if c.Chain != "" {
			p, _, err := geometryPipeline(t.Context(), c.Chain, 64, 64)
			must(t, err)
			_, err = p.Output(c.Input.shape(64, 64))
			must(t, err)
		}
	}
}

func TestOnlyAlphaInputsAreTransparent(t *testing.T) {
	for content, wantOpaque := range map[string]bool{"noise": true, "photo": true, "alpha": false} {
		img, err := Input{4, imageops.Uint16, content}.load(t.Context(), "", 700, 3)
		must(t, err)
		samples, err := imageops.Samples[uint16](img)
		must(t, err)
		opaque, reds := true, map[uint16]bool{}
		for pixel := range slices.Chunk(samples, 4) {
			opaque, reds[pixel[0]] = opaque && pixel[3] == 0xffff, true
		}
		if opaque != wantOpaque || len(reds) < 100 || reds[0] && content == "photo" {
			t.Errorf("%s: opaque %v, %d levels of red, black among them %v", content, opaque, len(reds), reds[0])
		}
	}
}

func TestAWrongImageIsNotTimed(t *testing.T) {
	ctx := t.Context()
	made, err := newChainBenchmark(ctx, Config{Width: 8, Height: 2 * checkedRows},
		Case{Kind: Chain, Chain: "invert", Input: Input{1, imageops.Uint8, "noise"}})
	must(t, err)
	b := made.(*chainBenchmark)
	expectMismatch := func(what string, err error) {
		t.Helper()
		if _, ok := errors.AsType[*pipeline.MismatchError](err); !ok {
			t.Errorf("%s: got %v, want a mismatch", what, err)
		}
	}

	other, err := pipeline.Parse("clamp")
	must(t, err)
	expectMismatch("another chain", b.check(ctx, other.OnHost(), b.in))

	runner := b.Pipeline.OnHost()
	right, err := runner.Apply(ctx, b.in)
	must(t, err)
	must(t, b.check(ctx, runner, right))
	wrong := &imageops.Image{Shape: right.Shape, Pix: slices.Clone(right.Pix)}
	wrong.Pix[len(wrong.Pix)-1] ^= 2
	expectMismatch("a later run, wrong below the band", b.check(ctx, runner, wrong))
}

func TestEveryFrameIsChecked(t *testing.T) {
	ctx := t.Context()
	made, err := newFramesBenchmark(ctx, Config{Width: 16, Height: 12}, Select("frames/go")[0])
	must(t, err)
	b := made.(*framesBenchmark)
	defer b.Close()
	frames := b.layOut(make([]byte, roundOnCPU*b.frameBytes()))
	must(t, b.stream(ctx, frames))
	must(t, b.check(ctx, frames))

	copy(frames[len(frames)-1].dst.Pix, frames[0].dst.Pix)
	if _, ok := errors.AsType[*pipeline.MismatchError](b.check(ctx, frames)); !ok {
		t.Error("the last frame passed with the first one's result")
	}
}

func TestEveryDecodedFileIsChecked(t *testing.T) {
	ctx := schedule.With(t.Context(), "decode.device=0")
	made, err := newDecodeBenchmark(ctx, Config{Device: cltest.Device(t), Width: 16, Height: 12}, Select("jpeg/decode/many")[0])
	must(t, err)
	b := made.(*decodeBenchmark)
	defer b.Close()
	if by, err := b.check(ctx); by != "in Go" || err != nil {
		t.Errorf("decoded %s: %v", by, err)
	}
	b.want.Pix[len(b.want.Pix)-1]++
	if _, err := b.check(ctx); err == nil {
		t.Error("a wrong pixel passed")
	}
}
