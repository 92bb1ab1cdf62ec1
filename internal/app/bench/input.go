package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/scene"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Input names an image of any size, as in "rgba8/noise".
type Input struct {
	Channels int
	Depth    imageops.Depth
	// Content is "noise" or "photo", both opaque, or "alpha": noise in alpha too.
	Content string
}

// DefaultInput is what a user's chain runs on.
const DefaultInput = "rgba8/noise"

var (
	channelNames = []string{1: "grey", "greya", "rgb", "rgba"}
	depthNames   = []string{imageops.Uint8: "8", imageops.Uint16: "16", imageops.Float32: "f", imageops.Int16: "i16"}
	inputSyntax  = regexp.MustCompile(`^(greya?|rgba?)(8|16|f|i16)/(noise|photo|alpha)$`)
)

// ParseInput reads what [Input.String] writes.
func ParseInput(name string) (Input, error) {
	parts := inputSyntax.FindStringSubmatch(strings.ToLower(name))
	if parts == nil {
		return Input{}, fmt.Errorf("unknown image %q: write grey, greya, rgb or rgba, then 8, 16, i16 or f, then /noise, /photo or /alpha, as in %s", name, DefaultInput)
	}
	return Input{slices.Index(channelNames, parts[1]), imageops.Depth(slices.Index(depthNames, parts[2])), parts[3]}, nil
}

func (in Input) String() string {
	if in == (Input{}) {
		return ""
	}
	return channelNames[in.Channels] + depthNames[in.Depth] + "/" + in.Content
}

// MarshalText makes an Input its name in JSON.
func (in Input) MarshalText() ([]byte, error) { return []byte(in.String()), nil }

func (in Input) shape(width, height int) imageops.Shape {
	return imageops.Shape{Width: width, Height: height, Channels: in.Channels, Depth: in.Depth}
}

var unsafeInFileName = regexp.MustCompile(`[^\w.=]+`)

// rawPath returns the file in dir for an input or a case. It holds the samples
// as imageops.Image does, with no header.
func rawPath(dir, name string) string {
	return filepath.Join(dir, unsafeInFileName.ReplaceAllString(name, "-")+".raw")
}

// resultPath returns a file for a case's output that no other case of the run has.
// Names that differ only in punctuation, as gain:1 and gain:-1 do, get a number.
func (c *Config) resultPath(name string) string {
	path := rawPath(c.Results, name)
	for n := 2; c.saved[strings.ToLower(path)]; n++ {
		path = rawPath(c.Results, fmt.Sprint(name, "-", n))
	}
	c.saved[strings.ToLower(path)] = true
	return path
}

// load reads the image from dir, or makes it if dir is empty.
func (in Input) load(ctx context.Context, dir string, width, height int) (*imageops.Image, error) {
	shape := in.shape(width, height)
	if err := shape.Check(); err != nil {
		return nil, err
	}
	if err := hostmem.Check(4 * float64(shape.NumBytes())); err != nil { // with the outputs that are compared
		return nil, err
	}
	if dir != "" {
		path := rawPath(dir, in.String())
		pix, err := os.ReadFile(path)
		if err == nil && len(pix) != shape.NumBytes() {
			err = fmt.Errorf("%s has %d bytes, and %v takes %d", path, len(pix), shape, shape.NumBytes())
		}
		return &imageops.Image{Shape: shape, Pix: pix}, err
	}
	img, err := imageops.NewImage(shape)
	if err != nil {
		return nil, err
	}
	switch in.Depth {
	case imageops.Uint8:
		return img, draw(ctx, img, in.Content, dtype.Round8)
	case imageops.Uint16:
		return img, draw(ctx, img, in.Content, dtype.Round16)
	case imageops.Int16:
		return img, draw(ctx, img, in.Content, func(v float32) int16 { return int16(dtype.Round16(v) ^ 1<<15) })
	default:
		return img, draw(ctx, img, in.Content, func(v float32) float32 { return v })
	}
}

var picture = sync.OnceValue(scene.Draw)

func draw[T imageops.Sample](ctx context.Context, img *imageops.Image, content string, round func(float32) T) error {
	samples, err := imageops.Samples[T](img)
	switch {
	case err != nil:
	case content == "photo":
		err = tile(ctx, samples, img.Shape, round)
	case img.Depth == imageops.Float32:
		err = arrays.RandomFloats(ctx, dtype.Cast[float32](img.Pix), 1)
	default:
		err = arrays.RandomBytes(ctx, img.Pix, 1)
	}
	if img.HasAlpha() && content != "alpha" {
		opaque := round(1)
		for i := img.Channels - 1; i < len(samples); i += img.Channels {
			samples[i] = opaque
		}
	}
	return err
}

// tile repeats the sample picture over the image.
func tile[T imageops.Sample](ctx context.Context, samples []T, s imageops.Shape, round func(float32) T) error {
	return parallel.For(ctx, s.Height, 16, func(from, to int) {
		for y := from; y < to; y++ {
			row := samples[y*s.Width*s.Channels:][:s.Width*s.Channels]
			colours := picture()[y%scene.Height*scene.Width:][:min(scene.Width, s.Width)]
			for x, c := range colours {
				if pixel := row[x*s.Channels:]; s.Channels < 3 {
					pixel[0] = round(float32(0.299*c.R + 0.587*c.G + 0.114*c.B))
				} else {
					pixel[0], pixel[1], pixel[2] = round(float32(c.R)), round(float32(c.G)), round(float32(c.B))
				}
			}
			for done := len(colours) * s.Channels; done < len(row); done *= 2 {
				copy(row[done:], row[:done])
			}
		}
	})
}
