package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// Together these bound the memory that uploads take. A small file can hold a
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
	ctx := r.Context()
	select {
	case f.turns <- struct{}{}:
		defer func() { <-f.turns }()
	case <-ctx.Done():
		return
	}
	result, err := f.apply(ctx, http.MaxBytesReader(w, r.Body, maxBytes))
	if err != nil {
		http.Error(w, err.Error(), status(err))
		return
	}
	w.Header().Set("Content-Type", "image/png")
	if err := imageio.Encode(ctx, w, result, imageio.PNG); err != nil {
		log.Print(err) // the status has been sent
	}
}

func (f *filter) apply(ctx context.Context, upload io.Reader) (*imageops.Image, error) {
	img, err := imageio.Decode(ctx, upload, imageio.WithMaxPixels(maxPixels))
	if err != nil {
		return nil, err
	}
	return f.runner.Apply(ctx, img)
}

// status tells the client's mistakes from the server's.
func status(err error) int {
	switch {
	case errors.Is(err, imageio.ErrLimit), errors.Is(err, imageops.ErrHostMemory), errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, imageio.ErrUnsupported):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, imageio.ErrCorrupt), errors.Is(err, imageops.ErrShape), errors.Is(err, imageops.ErrRange):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
