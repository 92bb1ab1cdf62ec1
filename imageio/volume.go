package imageio

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/npy"
)

// LoadVolume is [Load] for a stack, whose slices become one image. It refuses a stack of
// several channels or frames, for which there is [Reader.Volumes]. [Save] writes a volume.
func LoadVolume(ctx context.Context, path string, options ...ReadOption) (*imageops.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	reader, err := NewReader(file, options...)
	if err != nil {
		return nil, naming(path, err)
	}
	volumes, err := reader.Volumes()
	if len(volumes) > 1 {
		err = codec.Unsupported("a stack of %d channels or frames where one volume is needed", len(volumes))
	}
	if err != nil {
		return nil, naming(path, err)
	}
	img, err := volumes[0].Decode(ctx)
	return img, naming(path, err)
}

// A Volume is the slices that a stack has for one channel of one frame.
type Volume struct {
	// Channel and Frame count from 0. The frames go on through the images of an OME file.
	Channel, Frame int
	// Pages has the file's page for each slice.
	Pages []int
	// Shape has the file's spacing, if that says one. Change it where the file is wrong.
	Shape imageops.Shape

	file *Reader
}

// Volumes parts the pages by the axes that ImageJ, OME or tifffile has written, and gives each
// frame's channels in turn. Without such axes, all pages are slices. It decodes none.
func (r *Reader) Volumes() (volumes []Volume, err error) {
	stack := describe.ReadStack(r.Metadata().Description, r.Pages())
	for _, pages := range stack.Volumes() {
		first, err := r.Page(pages[0])
		if err != nil {
			return nil, err
		}
		for _, index := range pages[1:] {
			page, err := r.Page(index)
			if err != nil {
				return nil, fmt.Errorf("page %d of %d: %w", index+1, r.Pages(), err)
			}
			if page.Shape() != first.Shape() {
				return nil, fmt.Errorf("%w: a volume needs slices of one shape, but page %d is %v and page %d is %v",
					imageops.ErrShape, pages[0]+1, first.Shape(), index+1, page.Shape())
			}
		}
		m, shape, place := first.Metadata(), first.Shape(), stack.Places[pages[0]]
		shape.Spacing = stack.Scale(pages[0], m.XResolution, m.YResolution, codec.Unit(m.Unit)).Spacing()
		volumes = append(volumes, Volume{Channel: place.Channel, Frame: place.Frame, Pages: pages, Shape: shape.WithSlices(len(pages)), file: r})
	}
	return volumes, nil
}

// Decode returns the slices as one image.
func (v Volume) Decode(ctx context.Context) (*imageops.Image, error) {
	if v.file == nil || len(v.Pages) != max(v.Shape.Slices, 1) {
		return nil, fmt.Errorf("%w: a volume comes from Reader.Volumes, and has a page for each slice", imageops.ErrShape)
	}
	img, err := imageops.NewImage(v.Shape)
	if err != nil {
		return nil, err
	}
	for z, index := range v.Pages {
		page, err := v.file.Page(index)
		if err == nil {
			img.Profile, err = cmp.Or(img.Profile, page.profile()), page.DecodeInto(ctx, img.Slice(z))
		}
		if err != nil {
			return nil, fmt.Errorf("page %d of %d: %w", index+1, v.file.Pages(), err)
		}
	}
	return img, nil
}

// encodeVolume writes a page for each slice.
func (f Format) encodeVolume(ctx context.Context, w io.Writer, img *imageops.Image, settings codec.Options, options []WriteOption) error {
	switch f {
	case NPY:
		img, err := f.withoutMeaning(ctx, img, &settings)
		for z := 0; err == nil && z < img.Slices; z++ {
			err = npy.EncodePage(ctx, w, img.Slice(z), z, img.Slices, false)
		}
		return err
	case TIFF:
		m := metadataOf(settings.Metadata)
		if m.Description == "" {
			scale := describe.ReadStack("", 1).Scale(0, m.XResolution, cmp.Or(m.YResolution, m.XResolution), codec.Unit(m.Unit))
			scale.Z = scale.X * cmp.Or(img.Spacing, 1)
			m.Description = describe.NewStack(1, img.Slices, scale)
		}
		stack, err := NewStackWriter(w, slices.Repeat([]imageops.Shape{img.WithSlices(1)}, img.Slices), append(slices.Clone(options), WithMetadata(m))...)
		for z := 0; err == nil && z < img.Slices; z++ {
			err = stack.Add(ctx, img.Slice(z))
		}
		if err != nil {
			return err
		}
		return stack.Close()
	}
	return codec.Unsupported("a volume of %d slices as %v, which is written with one picture: write TIFF or .npy", img.Slices, f)
}
