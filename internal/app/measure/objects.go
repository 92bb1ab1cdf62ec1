package measure

// This file reads objects that were found elsewhere.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// ObjectsFor returns the file in a folder that has the objects of the input with this stem.
// If there is none, it returns the name that a TIFF file would have.
func ObjectsFor(folder, stem string) string {
	stem = folder + string(os.PathSeparator) + stem
	for _, extension := range []string{".tif", ".tiff", ".npy", ".png"} {
		if _, err := os.Stat(stem + extension); err == nil {
			return stem + extension
		}
	}
	return stem + ".tif"
}

// An objectFile holds labels or a mask.
type objectFile struct {
	*imageio.Reader
	path string
	// isLabels is set if the pages together have several values, though one may have a single object.
	isLabels bool
}

// matchObjects gives each view its pages of the file of objects.
func (t *task) matchObjects(ctx context.Context, o *objectFile) error {
	var pages []int
	for _, channels := range frames(describe.ReadStack(o.Metadata().Description, o.Pages())) {
		pages = append(pages, channels[min(max(t.job.Channel, 0), len(channels)-1)]...)
	}
	chosen := 0
	for _, v := range t.views {
		chosen += len(v.layers[0].pages)
	}
	next, perFrame := 0, t.places/t.frameCount
	for _, v := range t.views {
		first, depth := 0, len(v.layers[0].pages)
		switch n := len(pages); {
		case n == t.places:
			first = v.place
		case n == chosen:
			first, next = next, next+depth
		case n == perFrame && v.slice+depth <= n:
			first = v.slice
		case n > 1 || depth > 1:
			return fmt.Errorf("%w: %s has %d pages of objects, and the input %d slices in all its frames; take labels that were made for this image",
				imageops.ErrShape, o.path, n, t.places)
		}
		v.objects = pages[first:][:depth]
		if err := o.check(v); err != nil {
			return err
		}
	}
	var survey units.Survey
	for i := 0; len(pages) > 1 && i < len(pages) && !o.isLabels; i++ {
		stored, err := o.stored(ctx, pages[i])
		if err != nil {
			return work.Naming(o.path, onPage(o.Reader, pages[i], err))
		}
		survey = survey.Add(units.Of(stored))
		o.isLabels = survey.Faintest < survey.High
	}
	return nil
}

// check refuses pages that are no labels for the view.
func (o *objectFile) check(v *view) error {
	for _, index := range v.objects {
		page, err := o.Page(index)
		if err != nil {
			return work.Naming(o.path, onPage(o.Reader, index, err))
		}
		switch s, in := page.Shape(), v.input(); {
		case s.Width != in.Width || s.Height != in.Height:
			return fmt.Errorf("%w: the objects in %s are %d×%d, and the input is %d×%d; they must have one size, so take labels that were made for this image, or resize them with nearest",
				imageops.ErrShape, o.path, s.Width, s.Height, in.Width, in.Height)
		case s.Channels > 2 && page.Metadata().Packing.Palette == nil:
			return fmt.Errorf("%w: %s is %v, where labels or a mask are needed; save the labels' numbers as grey, or make a mask with clkit filter --chain lum,threshold",
				imageops.ErrShape, o.path, s)
		}
	}
	return nil
}

// decode fills dst, which has 32-bit integers, with the stored values of pages: a palette's
// indices, or the first channel. Cells without data are background.
func (o *objectFile) decode(ctx context.Context, pages []int, dst *imageops.Image) error {
	for z, index := range pages {
		stored, err := o.stored(ctx, index)
		if err == nil {
			err = storeLabels(ctx, dtype.Cast[uint32](dst.Slice(z).Pix), stored)
		}
		if err != nil {
			return work.Naming(o.path, onPage(o.Reader, index, err))
		}
	}
	dst.Labels = o.isLabels
	return nil
}

// stored returns a page's values as the file has them, where a picture has few levels stretched to 8 bits.
func (o *objectFile) stored(ctx context.Context, index int) (*imageops.Image, error) {
	page, err := o.Page(index)
	if err != nil {
		return nil, err
	}
	if packing := codec.Packing(page.Metadata().Packing); page.Shape().Channels <= 2 {
		img, err := page.Decode(ctx)
		if err != nil {
			return nil, err
		}
		packing.WhiteIsZero = stack.TrueIsBlack(o.Reader) // in any other picture, the objects are white
		values, err := packing.Pack(img)
		return cmp.Or(values, img), err
	}
	indexed, err := page.DecodePaletted(ctx)
	if err != nil {
		return nil, err
	}
	return imageops.FromSamples(indexed.Pix, indexed.Rect.Dx(), indexed.Rect.Dy(), 1)
}

// storeLabels takes floats too, in which ImageJ keeps more than 65535 labels.
func storeLabels(ctx context.Context, labels []uint32, stored *imageops.Image) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	mark, marked := codec.GapMark(stored)
	_ = parallel.For(ctx, len(labels), 1<<16, func(from, to int) {
		for i := from; i < to; i++ {
			v := codec.Stored(stored, i*stored.Channels)
			if marked && (v == mark || math.IsNaN(v)) {
				v = 0
			}
			if labels[i] = uint32(v); float64(labels[i]) != v {
				fail(fmt.Errorf("%w: labels are whole numbers from 0, and one here is %g; find the objects with --chain, as in --chain otsu", imageops.ErrRange, v))
				return
			}
		}
	})
	return context.Cause(ctx)
}
