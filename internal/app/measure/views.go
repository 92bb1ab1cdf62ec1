package measure

// This file decides, from a file's headers, in which images the objects are sought.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/geotiff"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A layer is the pages that make one image: a single one, or a volume's slices.
type layer struct {
	pages []int
	shape imageops.Shape
}

// A view is a picture or a volume with all its channels, which may lie in several layers.
type view struct {
	frame, slice int // the first slice
	place        int // of that slice among those of all the file's frames
	layers       []layer
	scale        describe.Scale
	size         float64 // of a pixel: its area or its volume
	unit         string

	seen   int // the layer that the chain gets
	sample int // and which of its channels, or AsItIs
	// objects has the pages of the file of objects, if there is one.
	objects []int
}

// input returns the shape that the chain gets.
func (v *view) input() imageops.Shape {
	shape := v.layers[v.seen].shape
	if v.sample != AsItIs {
		shape.Channels, shape.NoAlpha = 1, false
	}
	return shape
}

// labels returns the shape of the view's labels.
func (v *view) labels() imageops.Shape {
	in := v.input()
	return stack.InDepth(imageops.Shape{Width: in.Width, Height: in.Height, Channels: 1, Depth: imageops.Uint32, Labels: true}, in)
}

func (v *view) channels() (n int) {
	for _, l := range v.layers {
		n += l.shape.Channels
	}
	return n
}

// frames returns a file's pages by frame, channel and slice.
func frames(axes describe.Stack) (all [][][]int) {
	for _, pages := range axes.Volumes() {
		if axes.Places[pages[0]].Channel == 0 {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], pages)
	}
	return all
}

// findViews lists the chosen frames, and outside volumes each of their chosen slices.
func (t *task) findViews() error {
	spacings := map[int]float64{} // by frame
	if t.job.Volume {
		volumes, err := t.job.Volumes(t.file)
		if err != nil {
			return err
		}
		for _, volume := range volumes {
			spacings[volume.Frame] = volume.Shape.Spacing
		}
	}
	axes := describe.ReadStack(t.file.Metadata().Description, t.file.Pages())
	all, deepest := frames(axes), 0
	t.frameCount = len(all)
	for _, channels := range all {
		deepest = max(deepest, len(channels[0]))
	}
	wantedSlices, wantedFrames, framesFlag := t.job.Slices, t.job.Frames, "--frames"
	if deepest == 1 && wantedFrames == (Range{}) { // the pages lie along time
		wantedSlices, wantedFrames, framesFlag = Range{}, wantedSlices, "--pages"
	}
	if err := cmp.Or(wantedSlices.check("--pages", deepest, "slices"), wantedFrames.check(framesFlag, len(all), "frames")); err != nil {
		return err
	}
	for frame, channels := range all {
		for z, depth := 0, 1; z < len(channels[0]) && wantedFrames.has(frame); z += depth {
			if !wantedSlices.has(z) {
				continue
			}
			if t.job.Volume {
				depth = min(cmp.Or(wantedSlices.End, deepest), len(channels[0])) - z
			}
			v := &view{frame: frame, slice: z, place: t.places + z}
			if err := t.complete(v, axes, channels, depth, spacings[frame]); err != nil {
				return err
			}
			if t.views = append(t.views, v); t.job.Volume {
				break
			}
		}
		t.places += len(channels[0])
	}
	if t.views == nil {
		return work.WrongCall("none of the frames that --frames names has a slice that --pages names")
	}
	return nil
}

// complete gives a view so many slices of each channel, and all that follows from their headers.
func (t *task) complete(v *view, axes describe.Stack, channels [][]int, depth int, spacing float64) error {
	apart := len(channels) > 1
	for i, pages := range channels {
		page, err := t.file.Page(pages[v.slice])
		if err != nil {
			return onPage(t.file, pages[v.slice], err)
		}
		shape := page.Shape()
		shape.Spacing = spacing
		if v.layers = append(v.layers, layer{pages[v.slice:][:depth], shape.WithSlices(depth)}); i == 0 {
			v.scale, apart = scaleOf(axes, pages[v.slice], page.Metadata()), apart || stack.HasDyes(page)
		}
	}
	if t.job.Spacing != 0 {
		v.scale.Z = t.job.Spacing * v.scale.X
	}
	if depth > 1 && v.scale.Z == 0 && v.scale.Unit != "" {
		t.warn("the file gives no step between its slices, so it is taken for one pixel, and sizes are in pixels; --spacing gives it")
	}
	v.size, v.unit = v.pixelSize()
	return t.pickChannel(v, apart)
}

// pickChannel settles what the chain sees. apart says that the channels are pictures of their own.
func (t *task) pickChannel(v *view, apart bool) error {
	channel := t.job.Channel
	switch n := v.channels(); {
	case channel >= n:
		return work.WrongCall("--channel is %d, and the file's channels count from 0 to %d", channel, n-1)
	case channel == AsItIs && apart && v.layers[0].shape.Channels != 3:
		if channel = 0; t.paths.Objects == "" {
			t.warn(fmt.Sprintf("the objects are found in channel 0 of %d; --channel picks another", n))
		}
	}
	for channel >= v.layers[v.seen].shape.Channels {
		channel -= v.layers[v.seen].shape.Channels
		v.seen++
	}
	if v.sample = channel; v.layers[v.seen].shape.Channels == 1 {
		v.sample = AsItIs
	}
	return nil
}

// scaleOf returns the size of a page's pixels. A camera's resolution says how large to print them.
func scaleOf(axes describe.Stack, page int, m imageio.Metadata) describe.Scale {
	if scale, onMap := geotiff.Scale(m.GeoTIFF); onMap {
		return scale
	}
	if block, err := exif.Parse(m.Exif); err == nil && block.IsPhotograph() && !describe.Calibrates(m.Description) {
		m.XResolution = 0
	}
	return axes.Scale(page, m.XResolution, m.YResolution, codec.Unit(m.Unit))
}

// pixelSize returns the area or the volume of one of the view's pixels, and its unit.
func (v *view) pixelSize() (float64, string) {
	switch s := v.scale; {
	case s.Unit == "" || v.input().IsVolume() && s.Z == 0:
		return 1, "pixels"
	case v.input().IsVolume():
		return s.X * s.Y * s.Z, plainUnit(s.Unit) + "^3"
	default:
		return s.X * s.Y, plainUnit(s.Unit) + "^2"
	}
}

// withLayers decodes layers into the engine's memory, and calls use with them after those that it has.
func (t *task) withLayers(ctx context.Context, layers []layer, have []*imageops.Image, use func([]*imageops.Image) error) error {
	if len(layers) == 0 {
		return use(have)
	}
	return t.Memory.Lend(ctx, layers[0].shape, func(img *imageops.Image) error {
		for z, index := range layers[0].pages {
			page, err := t.file.Page(index)
			if err == nil {
				err = trace.Do(ctx, "read", func() error { return page.DecodeInto(ctx, img.Slice(z)) })
			}
			if err != nil {
				return onPage(t.file, index, err)
			}
		}
		return t.withLayers(ctx, layers[1:], append(slices.Clip(have), img), use)
	})
}

// withInput calls use with what the chain gets of the layer that it sees.
func (t *task) withInput(ctx context.Context, v *view, seen *imageops.Image, use func(*imageops.Image) error) error {
	if v.sample == AsItIs {
		return use(seen)
	}
	return t.Memory.Lend(ctx, v.input(), func(grey *imageops.Image) error {
		stack.CopyChannel(grey, 0, seen, v.sample)
		return use(grey)
	})
}

// onPage says where in a stack an error arose. It counts from 1, as viewers do.
func onPage(file *imageio.Reader, index int, err error) error {
	if err == nil || file.Pages() == 1 {
		return err
	}
	return fmt.Errorf("page %d of %d: %w", index+1, file.Pages(), err)
}
