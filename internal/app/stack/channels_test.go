package stack_test

import (
	"errors"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func TestChannelsThatAreNotAlphaAreFilteredAlike(t *testing.T) {
	pages := func(channels int, rows ...[]uint16) (images []*imageops.Image) {
		for _, row := range rows {
			img := codectest.Row(t, channels, row...)
			img.NoAlpha, images = true, append(images, img)
		}
		return images
	}
	for chain, c := range map[string]struct{ in, want []*imageops.Image }{
		// As alpha, the second channel's zero would keep the first's 300 out of the mean.
		"box":    {pages(2, []uint16{300, 0, 0, 600}), pages(2, []uint16{200, 200, 100, 400})},
		"invert": {pages(4, []uint16{0, 1, 2, 3}), pages(4, []uint16{65535, 65534, 65533, 65532})},
		"normalize": {
			pages(2, []uint16{10, 5000}, []uint16{11, 4000}, []uint16{15, 0}),
			pages(2, []uint16{0, 65535}, []uint16{13107, 52428}, []uint16{65535, 0}),
		},
	} {
		for _, strip := range []bool{false, true} {
			p, in := parse(t, chain), open(t, write(t, imageio.Metadata{NoAlpha: true}, c.in))
			job := stack.Job{In: in, Pipeline: p, Runner: p.OnHost(), Format: imageio.TIFF, Verify: true, Strip: strip}
			if out := gives(t, job, c.want); !stack.HasDyes(out) {
				t.Errorf("%s: the output's last channel is tagged as alpha", chain)
			}
		}
	}
}

func TestChannelPicksOneDye(t *testing.T) {
	dyes, p := codectest.Row[uint16](t, 2, 1, 2, 3, 4), parse(t, "channel:1")
	dyes.NoAlpha = true
	in := open(t, write(t, imageio.Metadata{NoAlpha: true}, []*imageops.Image{dyes}))
	gives(t, stack.Job{In: in, Pipeline: p, Runner: p.OnHost(), Format: imageio.TIFF}, rows(t, []uint16{2, 4}))

	inPages := newJob(t, "channel:0", "ImageJ=1\nchannels=2\n", rows(t, []uint8{1}, []uint8{2}))
	if err := stack.Check(inPages); !errors.Is(err, imageio.ErrUnsupported) {
		t.Errorf("channels in pages of their own: got %v", err)
	}
}
