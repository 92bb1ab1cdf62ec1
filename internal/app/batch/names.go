package batch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/sniff"
)

// imageExtensions has formats that are not read too: a folder's JPEG XL photos
// should fail by name, and not be passed over like its notes.
var imageExtensions = append(imageio.Extensions(), ".exr", ".j2k", ".jp2", ".jxl", ".psd")

// A candidate is an input on its way to an output's name.
type candidate struct {
	input
	stem, extension string         // of name; only an image's extension counts as one
	key             string         // the stem, as any file system would compare it
	content         imageio.Format // 0 until the header is read, and if it cannot be
	output          imageio.Format // see OutputFormat; known where the content is not written
	examined        bool
	isImage         bool
}

func newCandidate(in input) *candidate {
	c := &candidate{input: in, stem: in.name}
	if extension := filepath.Ext(in.name); slices.Contains(imageExtensions, strings.ToLower(extension)) {
		c.stem, c.extension = strings.TrimSuffix(in.name, extension), extension
	}
	c.key = fold(c.stem)
	c.isImage = in.named || c.extension != "" && (in.info == nil || in.info.Mode().IsRegular())
	return c
}

// fold gives one spelling to the names that Windows or macOS take for the same.
// ToLower alone would make one character of all the bytes that are not UTF-8.
func fold(name string) string {
	return strings.ToLower(norm.NFC.String(work.Legible(filepath.ToSlash(name))))
}

// examine reads the headers of the candidates that need it, on all cores.
func examine(ctx context.Context, candidates []*candidate, needs func(*candidate) bool) error {
	return parallel.For(ctx, len(candidates), 1, func(i, _ int) {
		// What is read from a pipe would be lost.
		if c := candidates[i]; !c.examined && c.info != nil && c.info.Mode().IsRegular() && needs(c) {
			c.readHeader()
		}
	})
}

// readHeader leaves it to the run to say what is wrong with a file.
func (c *candidate) readHeader() {
	c.examined = true
	file, err := os.Open(c.path)
	if err != nil {
		return
	}
	defer file.Close()
	// With an image's extension the first bytes will do, and the header may be spread over
	// the whole file. Any other file could be a note that begins with "P1" or "BM".
	if c.extension != "" {
		name, _ := sniff.Format(codec.NewSource(file))
		if c.content, _ = imageio.ParseFormat(name); c.content != imageio.HEIF && c.content != imageio.AVIF {
			return
		}
		_, _ = file.Seek(0, io.SeekStart) // or else no header is found
	}
	r, err := imageio.NewReader(file, imageio.WithMaxPixels(math.MaxInt64))
	if err == nil {
		c.content, c.output = r.Format(), OutputFormat(r)
	}
	c.isImage = c.isImage || err == nil || errors.Is(err, imageio.ErrLimit)
}

// outputName returns the name below the output folder. Without an extension
// from the user, the input's own stays if it is true to a format that is written.
func (c *candidate) outputName(extension string) string {
	if extension != "" {
		return c.stem + extension
	}
	byName, _ := imageio.ParseFormat(c.extension)
	switch {
	case byName.CanWrite() && (c.content == byName || c.content == 0):
		return c.name
	case c.content.CanWrite():
		return c.stem + c.content.Extension()
	default:
		return c.stem + cmp.Or(c.output, imageio.PNG).Extension()
	}
}

// OutputFormat returns the format for a file's result, where the user names none. That is its
// own, if that is written. A phone's photo becomes JPEG, unless JPEG would lose alpha or bits.
func OutputFormat(file *imageio.Reader) imageio.Format {
	switch format, shape := file.Format(), file.Shape(); {
	case format.CanWrite():
		return format
	case format != imageio.WebP && shape.Channels%2 == 1 && shape.Depth == imageops.Uint8:
		return imageio.JPEG
	}
	return imageio.PNG
}
