package codectest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// An Encoder is a codec's Encode.
type Encoder func(context.Context, io.Writer, *imageops.Image, codec.Options) error

// Writes returns the file of img, and fails the test unless there is one warning with each of these words, in order.
func Writes(t testing.TB, encode Encoder, img *imageops.Image, options codec.Options, words ...string) []byte {
	t.Helper()
	var file bytes.Buffer
	var warnings []string
	options.Warn = func(message string) { warnings = append(warnings, message) }
	Must(t, encode(context.Background(), &file, img, options))
	expected := len(warnings) == len(words)
	for i := 0; expected && i < len(words); i++ {
		expected = strings.Contains(warnings[i], words[i])
	}
	if !expected {
		t.Errorf("%v: got the warnings %q, want %q", img.Shape, warnings, words)
	}
	return file.Bytes()
}

// Rows returns an image of these samples that is so many rows high.
func Rows[T imageops.Sample](t testing.TB, height, channels int, samples ...T) *imageops.Image {
	t.Helper()
	img, err := imageops.FromSamples(samples, len(samples)/channels/height, height, channels)
	Must(t, err)
	return img
}

// RefusesEveryCut fails the test unless file is corrupt at each shorter length.
func RefusesEveryCut(t testing.TB, open Opener, file []byte) {
	t.Helper()
	for n := range file {
		if _, err := Decode(t, open, file[:n]); !errors.Is(err, codec.ErrCorrupt) {
			t.Fatalf("%d of %d bytes: got %v, want ErrCorrupt", n, len(file), err)
		}
	}
}
