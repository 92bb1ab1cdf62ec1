package measure

// This file writes the labels and the overlay.

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/npy"
)

// A sink takes each view's finding in turn. It is nil for an output that is not wanted.
type sink func(context.Context, finding) error

// pageShapes returns the shape of the labels of each slice of each view.
func (t *task) pageShapes() (shapes []imageops.Shape) {
	for _, v := range t.views {
		shapes = append(shapes, slices.Repeat([]imageops.Shape{v.labels().WithSlices(1)}, len(v.layers[0].pages))...)
	}
	return shapes
}

func oneShape(shapes []imageops.Shape) bool {
	return !slices.ContainsFunc(shapes, func(s imageops.Shape) bool { return s != shapes[0] })
}

// metadata returns what holds for pages of these shapes, one for each slice of each view: the
// axes, the size of a pixel and the place on the map.
func (t *task) metadata(shapes []imageops.Shape, format imageio.Format) (imageio.Metadata, error) {
	first := t.views[0]
	page, err := t.file.Page(first.layers[0].pages[0])
	if err != nil {
		return imageio.Metadata{}, err
	}
	in, scale, depths := page.Metadata(), first.scale, map[int]int{}
	for _, v := range t.views {
		if depths[v.frame] += len(v.layers[0].pages); v.scale != first.scale {
			return imageio.Metadata{}, nil // one file has one calibration
		}
	}
	m := imageio.Metadata{GeoTIFF: in.GeoTIFF}
	if scale.Unit != "" && in.GeoTIFF == nil {
		m.XResolution, m.YResolution, m.Unit = in.XResolution, in.YResolution, in.Unit
	}
	described := describe.Calibrates(t.file.Metadata().Description) || len(shapes) > 1
	if depth := depths[first.frame]; described && format == imageio.TIFF && in.GeoTIFF == nil && oneShape(shapes) && depth*len(depths) == len(shapes) {
		m = imageio.Metadata{XResolution: 1 / scale.X, YResolution: 1 / scale.Y, Description: describe.NewStack(len(depths), depth, scale)}
	}
	return m.Moved([2]float64{}, [2]float64{1, 0}, [2]float64{0, 1}, nil)
}

// writePages gives path, whole or not at all, the pages of these shapes that produce adds.
func (t *task) writePages(ctx context.Context, path string, shapes []imageops.Shape, m imageio.Metadata, produce func(add func(*imageops.Image) error) error) error {
	format, err := imageio.FormatOf(path)
	switch {
	case err != nil:
		return err
	case len(shapes) > 1 && format != imageio.TIFF && (format != imageio.NPY || !oneShape(shapes)):
		return fmt.Errorf("%w: %d pages of labels as %v, in %s: write TIFF", imageio.ErrUnsupported, len(shapes), format, path)
	case t.job.MakeFolders:
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	options := []imageio.WriteOption{imageio.WithExtension(filepath.Ext(path)), imageio.WithMetadata(m)}
	return atomicfile.Write(ctx, path, func(w io.Writer) error {
		if len(shapes) == 1 {
			return produce(func(page *imageops.Image) error { return imageio.Encode(ctx, w, page, format, options...) })
		}
		if added := 0; format == imageio.NPY {
			return produce(func(page *imageops.Image) error {
				added++
				return npy.EncodePage(ctx, w, page, added-1, len(shapes), false)
			})
		}
		stack, err := imageio.NewStackWriter(w, shapes, options...)
		if err == nil {
			err = produce(func(page *imageops.Image) error { return stack.Add(ctx, page) })
		}
		if err != nil {
			return err
		}
		return stack.Close()
	})
}

// writeSlices is writePages for an output with a page for each slice of each view, which pages makes.
func (t *task) writeSlices(ctx context.Context, path string, shapes []imageops.Shape, work func(sink) error,
	pages func(ctx context.Context, found finding, add func(*imageops.Image) error) error) error {
	format, _ := imageio.FormatOf(path) // writePages says what is wrong
	m, err := t.metadata(shapes, format)
	if err != nil {
		return err
	}
	return t.writePages(ctx, path, shapes, m, func(add func(*imageops.Image) error) error {
		return work(func(ctx context.Context, found finding) error { return pages(ctx, found, add) })
	})
}

// CheckLabelsPath refuses a name whose format is not for labels.
func CheckLabelsPath(path string) error {
	format, err := imageio.FormatOf(path)
	if err != nil {
		return err
	}
	return codec.CheckLabels(format.String())
}

// withLabels writes the labels that work gives to its sink.
func (t *task) withLabels(ctx context.Context, work func(sink) error) error {
	if t.paths.Labels.Out == "" {
		return work(nil)
	}
	return t.writeSlices(ctx, t.paths.Labels.Out, t.pageShapes(), work, func(_ context.Context, found finding, add func(*imageops.Image) error) (err error) {
		for z := 0; z < len(found.layers[0].pages) && err == nil; z++ {
			err = add(found.labels.Slice(z))
		}
		return err
	})
}

// withOverlay draws the objects that work gives to its sink. A format for one picture gets a contact sheet of a stack.
func (t *task) withOverlay(ctx context.Context, work func(sink) error) error {
	path, shapes := t.paths.Overlay.Out, t.pageShapes()
	if path == "" {
		return work(nil)
	}
	for i, s := range shapes {
		shapes[i] = colours(s.Width, s.Height)
	}
	if format, _ := imageio.FormatOf(path); len(shapes) == 1 || format == imageio.TIFF {
		return t.writeSlices(ctx, path, shapes, work, func(ctx context.Context, found finding, add func(*imageops.Image) error) error {
			return drawOverlays(ctx, found, func(int) bool { return true }, func(_ int, page *imageops.Image) error { return add(page) })
		})
	}
	sheet, err := newSheet(shapes)
	if err != nil {
		return err
	}
	return t.writePages(ctx, path, []imageops.Shape{sheet.Shape}, imageio.Metadata{}, func(add func(*imageops.Image) error) error {
		if err := work(sheet.add); err != nil {
			return err
		}
		return add(sheet.Image)
	})
}
