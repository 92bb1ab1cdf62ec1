package filter

import (
	"context"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/format/codec/pnm"
	"github.com/clkit-go/clkit/pipeline"
)

// Report is what --json says of one file, alone or in a batch.
type Report struct {
	Input  Entry `json:"input"`
	Output Entry `json:"output"`
	engine.Findings
	LeftOut  []string `json:"left_out,omitempty"`
	Verified bool     `json:"verified"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  struct {
		Read   float64 `json:"read"`
		Start  float64 `json:"start"` // spent waiting for the device and the compiler after the read
		Filter float64 `json:"filter"`
		Write  float64 `json:"write"`
		Total  float64 `json:"total"`
	} `json:"seconds,omitzero"`
}

// An Entry has only a path if the file was not read or written.
type Entry struct {
	Path     string `json:"path"`
	Format   string `json:"format,omitempty"`
	Width    int    `json:"width,omitempty"`
	Height   int    `json:"height,omitempty"`
	Channels int    `json:"channels,omitempty"`
	NoAlpha  bool   `json:"no_alpha,omitempty"` // of two or four channels
	Palette  bool   `json:"palette,omitempty"`
	Labels   bool   `json:"labels,omitempty"`
	Depth    string `json:"depth,omitempty"`
	Pages    int    `json:"pages,omitempty"`
}

// Depths holds the depths by the words that flags and reports have for them.
var Depths = map[string]imageops.Depth{
	"8": imageops.Uint8, "16": imageops.Uint16, "float": imageops.Float32, "int16": imageops.Int16, "int32": imageops.Int32, "uint32": imageops.Uint32,
}

// asStored says how a file's first page is stored.
func asStored(file *imageio.Reader) stack.Written {
	packing := file.Metadata().Packing
	return stack.Written{Shape: file.Shape(), Palette: packing.Palette != nil, OneBit: packing.Palette == nil && packing.Bits == 1 && file.Shape().Channels == 1}
}

func describeFile(path string, format imageio.Format, page stack.Written, pages int) Entry {
	s := page.Shape
	entry := Entry{
		Path: path, Format: strings.ToLower(format.String()), Width: s.Width, Height: s.Height, Channels: s.Channels,
		NoAlpha: s.NoAlpha, Palette: page.Palette, Labels: s.Labels, Pages: pages,
	}
	for name, depth := range Depths {
		if depth == s.Depth {
			entry.Depth = name
		}
	}
	if page.OneBit {
		entry.Depth = BlackAndWhite
	}
	return entry
}

// String describes the pixels, as in "3 pages of 640×480 grey 8-bit".
func (e Entry) String() string {
	text := imageops.Shape{Width: e.Width, Height: e.Height, Channels: e.Channels, Depth: Depths[e.Depth], NoAlpha: e.NoAlpha, Labels: e.Labels}.String()
	switch {
	case e.Depth == BlackAndWhite:
		text = fmt.Sprintf("%d×%d black and white", e.Width, e.Height)
	case e.Palette:
		text += " with a palette"
	}
	if e.Pages > 1 {
		return fmt.Sprintf("%d pages of %s", e.Pages, text)
	}
	return text
}

// A Pass is one of the passes that a chain is cut into.
type Pass struct {
	Description string `json:"description"`
	Source      string `json:"source,omitempty"`
}

func explain(ctx context.Context, runner *pipeline.Runner, in imageops.Shape, withSource bool) ([]Pass, error) {
	passes, err := runner.Explain(ctx, in)
	entries := make([]Pass, len(passes))
	for i, pass := range passes {
		entries[i].Description = pass.Description
		if withSource {
			entries[i].Source = pass.Source
		}
	}
	return entries, err
}

// describeOutput describes the file that was written, which may hold other
// channels than the chain gave: the encoder has warned of any loss.
func (t *Task) describeOutput(page stack.Written, pages int) Entry {
	extension, shape := strings.ToLower(t.Extension), &page.Shape
	if shape.NoAlpha && t.format != imageio.TIFF && t.format != imageio.NPY {
		shape.Channels, shape.NoAlpha = 3, false
	}
	switch {
	case t.format == imageio.PNM:
		shape.Channels = pnm.Channels(*shape, extension)
	case shape.HasAlpha() && (t.format == imageio.JPEG || t.format == imageio.PFM):
		shape.Channels--
	case shape.HasAlpha() && t.format == imageio.BMP:
		shape.Channels = 4
	case shape.Channels < 3 && t.format == imageio.WebP:
		shape.Channels += 2
	}
	page.OneBit = page.OneBit || extension == ".pbm"
	return describeFile(t.Out, t.format, page, pages)
}

// BlackAndWhite is the word for a depth of one bit a pixel.
const BlackAndWhite = "1"
