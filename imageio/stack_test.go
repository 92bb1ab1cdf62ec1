package imageio_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func TestStackWriterGivesEachPageItsMetadata(t *testing.T) {
	rgb, grey := sixByFour(3), sixByFour(1)
	var file bytes.Buffer
	w, err := imageio.NewStackWriter(&file, []imageops.Shape{rgb.Shape, grey.Shape, rgb.Shape, rgb.Shape},
		imageio.WithMetadata(imageio.Metadata{ICC: profileFor("RGB "), Description: "first"}))
	codectest.Must(t, err)
	codectest.Must(t, errors.Join(w.Add(t.Context(), rgb), w.Add(t.Context(), grey),
		w.Add(t.Context(), rgb, imageio.WithMetadata(imageio.Metadata{Description: "its own"})), w.Add(t.Context(), rgb), w.Close()))

	r, err := imageio.NewReader(&file)
	codectest.Must(t, err)
	for i, want := range []struct {
		description string
		profile     bool
	}{{"first", true}, {"", false}, {"its own", false}, {"", true}} {
		page, err := r.Page(i)
		codectest.Must(t, err)
		if m := page.Metadata(); m.Description != want.description || (m.ICC != nil) != want.profile {
			t.Errorf("page %d has the description %q and %d bytes of profile, want %+v", i, m.Description, len(m.ICC), want)
		}
	}
}

func TestStackWriterHoldsItsCallerToTheShapes(t *testing.T) {
	page := sixByFour(1)
	for _, shapes := range [][]imageops.Shape{nil, {page.Shape, {}}} {
		if _, err := imageio.NewStackWriter(io.Discard, shapes); !errors.Is(err, imageops.ErrShape) {
			t.Errorf("the shapes %v give %v", shapes, err)
		}
	}
	w, err := imageio.NewStackWriter(io.Discard, []imageops.Shape{page.Shape})
	codectest.Must(t, err)
	if err := w.Add(t.Context(), sixByFour(3)); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("another shape gives %v", err)
	}
	codectest.Must(t, w.Add(t.Context(), page))
	if err := w.Add(t.Context(), page); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("a page too many gives %v", err)
	}

	w, err = imageio.NewStackWriter(io.Discard, []imageops.Shape{page.Shape, page.Shape})
	codectest.Must(t, err)
	if codectest.Must(t, w.Add(t.Context(), page)); w.Close() == nil {
		t.Error("a stack with a page missing was closed")
	}
}
