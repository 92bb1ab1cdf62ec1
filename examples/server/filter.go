package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// Together these bound the memory that pictures take. A small file can hold a
// huge picture, so its length alone would not.
const (
	maxBytes  = 32 << 20
	maxPixels = 25_000_000
	maxAtOnce = 8
)

type filter struct {
	runner *pipeline.Runner // safe for many goroutines
	turns  chan struct{}
}

func (f *filter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	png, err := f.answer(r.Context(), http.MaxBytesReader(w, r.Body, maxBytes))
	if err != nil {
		http.Error(w, err.Error(), status(err))
		return
	}
	w.Header().Set("Content-Type", "image/png")
	if _, err := w.Write(png); err != nil {
		log.Print(err) // the status has been sent
	}
}

// answer takes a turn only once the whole upload has come, and gives it up before
// anything is sent. So a client that stalls holds up no other.
func (f *filter) answer(ctx context.Context, body io.Reader) ([]byte, error) {
	upload, err := os.CreateTemp("", "upload")
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = upload.Close(), os.Remove(upload.Name()) }()
	size, err := io.Copy(upload, body)
	if err != nil {
		return nil, err
	}
	select {
	case f.turns <- struct{}{}:
		defer func() { <-f.turns }()
		return f.apply(ctx, io.NewSectionReader(upload, 0, size))
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *filter) apply(ctx context.Context, upload io.Reader) ([]byte, error) {
	file, err := imageio.NewReader(upload, imageio.WithMaxPixels(maxPixels))
	if err != nil {
		return nil, err
	}
	// For a thumbnail, a JPEG file need not be decoded at its full size.
	img, err := file.Reduced(f.runner.Pipeline().Reduction(file.Shape())).Decode(ctx)
	if err != nil {
		return nil, err
	}
	result, err := f.runner.Apply(ctx, img)
	if err != nil {
		return nil, err
	}
	// The colour profile goes along, and the camera's data does not.
	var png bytes.Buffer
	err = imageio.Encode(ctx, &png, result, imageio.PNG, imageio.WithMetadata(file.Metadata().Stripped()))
	return png.Bytes(), err
}

// status tells the client's mistakes from the server's.
func status(err error) int {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.Is(err, imageio.ErrLimit), errors.Is(err, imageops.ErrHostMemory), errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, imageio.ErrUnsupported):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, imageio.ErrCorrupt), errors.Is(err, imageops.ErrShape),
		errors.Is(err, imageops.ErrRange), errors.Is(err, imageops.ErrProfile), errors.Is(err, imageops.ErrUnits):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
