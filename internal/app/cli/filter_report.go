package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// fileReport is what --json says of one file, alone or in a batch.
type fileReport struct {
	Input    fileEntry `json:"input"`
	Output   fileEntry `json:"output"`
	Verified bool      `json:"verified"`
	Warnings []string  `json:"warnings,omitempty"`
	Seconds  struct {
		Read   float64 `json:"read"`
		Start  float64 `json:"start"` // spent waiting for the device and the compiler after the read
		Filter float64 `json:"filter"`
		Write  float64 `json:"write"`
		Total  float64 `json:"total"`
	} `json:"seconds,omitzero"`
}

// A fileEntry has only a path if the file was not read or written.
type fileEntry struct {
	Path     string `json:"path"`
	Format   string `json:"format,omitempty"`
	Width    int    `json:"width,omitempty"`
	Height   int    `json:"height,omitempty"`
	Channels int    `json:"channels,omitempty"`
	NoAlpha  bool   `json:"no_alpha,omitempty"` // of two or four channels
	Depth    string `json:"depth,omitempty"`
	Pages    int    `json:"pages,omitempty"`
}

func describeFile(path string, format imageio.Format, s imageops.Shape, pages int) fileEntry {
	entry := fileEntry{Path: path, Format: strings.ToLower(format.String()), Width: s.Width, Height: s.Height, Channels: s.Channels, Pages: pages}
	for name, depth := range depths {
		if depth == s.Depth {
			entry.Depth = name
		}
	}
	return entry
}

// String describes the pixels, as in "3 pages of 640×480 grey 8-bit".
func (e fileEntry) String() string {
	text := imageops.Shape{Width: e.Width, Height: e.Height, Channels: e.Channels, Depth: depths[e.Depth]}.String()
	switch {
	case e.Depth == blackAndWhite:
		text = fmt.Sprintf("%d×%d black and white", e.Width, e.Height)
	case e.NoAlpha:
		text = fmt.Sprintf("%d×%d %d-channel %v", e.Width, e.Height, e.Channels, depths[e.Depth])
	}
	if e.Pages > 1 {
		return fmt.Sprintf("%d pages of %s", e.Pages, text)
	}
	return text
}

type passEntry struct {
	Description string `json:"description"`
	Source      string `json:"source,omitempty"`
}

func explain(ctx context.Context, runner *pipeline.Runner, in imageops.Shape, withSource bool) ([]passEntry, error) {
	passes, err := runner.Explain(ctx, in)
	entries := make([]passEntry, len(passes))
	for i, pass := range passes {
		entries[i].Description = pass.Description
		if withSource {
			entries[i].Source = pass.Source
		}
	}
	return entries, err
}

func writePasses(w io.Writer, passes []passEntry) {
	for i, pass := range passes {
		fmt.Fprintf(w, "pass %d: %s\n", i+1, pass.Description)
		if pass.Source != "" {
			fmt.Fprintf(w, "\n%s\n", pass.Source)
		}
	}
}
