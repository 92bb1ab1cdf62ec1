package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

func TestDecodeIsAsTheReaderDecodes(t *testing.T) {
	ctx, q := schedule.With(t.Context(), "decode.device=2"), cltest.Device(t).Queue()
	encoded := func(format imageio.Format) []byte {
		var file bytes.Buffer
		if err := imageio.Encode(ctx, &file, noise(shapeOf(50, 30, 3, u8), 1), format, imageio.WithMetadata(imageio.Metadata{ICC: profile.AdobeRGB()})); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	open := func(data []byte) *imageio.Reader { return must(imageio.NewReader(bytes.NewReader(data)))(t) }
	photo := encoded(imageio.JPEG)
	for name, c := range map[string]struct {
		file *imageio.Reader
		err  error
	}{
		"PNG":            {open(encoded(imageio.PNG)), nil},
		"JPEG":           {open(photo), nil},
		"reduced":        {open(photo).Reduced(4), nil},
		"a stack's page": {must(open(slices.Concat(photo, photo)).Page(1))(t), nil},
		"no end marker":  {open(photo[:len(photo)-2]), nil},
		"a stack":        {open(slices.Concat(photo, photo)), imageio.ErrUnsupported},
		"truncated":      {open(photo[:len(photo)-200]), imageio.ErrCorrupt},
		"too few blocks": {open(slices.Concat(photo[:len(photo)-200], photo[len(photo)-2:])), imageio.ErrCorrupt},
	} {
		want, wantErr := c.file.Decode(ctx)
		m, err := pipeline.Decode(ctx, q, c.file)
		if !errors.Is(err, c.err) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("%s: got %v, want %v", name, err, wantErr)
		} else if err == nil {
			got := must(closeAtEnd(t, m).Download(ctx, q))(t)
			if got.Shape != want.Shape || got.Profile != want.Profile || got.Profile.ICC == "" || !bytes.Equal(got.Pix, want.Pix) {
				t.Errorf("%s: the device has another picture or profile than the reader gives", name)
			}
		}
	}

	m := newOn(t, q.Device(), open(photo).Shape())
	for name, c := range map[string]struct{ got, want error }{
		"no reader":       {errorOf(pipeline.Decode(ctx, q, nil)), cl.ErrArgument},
		"no queue":        {m.Decode(ctx, nil, open(photo)), cl.ErrArgument},
		"a foreign image": {newOn(t, ownDevice(t), m.Shape()).Decode(ctx, q, open(photo)), cl.ErrArgument},
		"another size":    {m.Decode(ctx, q, open(photo).Reduced(2)), imageops.ErrShape},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestDecodeWorksWithinAnyBudgetThatHoldsTheImage(t *testing.T) {
	ctx, dev, photo := schedule.With(t.Context(), "decode.device=2"), ownDevice(t), new(bytes.Buffer)
	if err := imageio.Encode(ctx, photo, noise(shapeOf(200, 100, 3, u8), 1), imageio.JPEG); err != nil {
		t.Fatal(err)
	}
	file := must(imageio.NewReader(photo))(t)
	want := must(file.Decode(ctx))(t)
	for spare := 0; spare < 4*len(want.Pix); spare += len(want.Pix) / 3 {
		if err := dev.SetBudget(int64(len(want.Pix) + spare)); err != nil {
			t.Fatal(err)
		}
		var workers errgroup.Group
		for range 3 {
			workers.Go(func() error {
				m, err := pipeline.Decode(ctx, dev.Queue(), file)
				if err != nil {
					return err
				}
				defer m.Close()
				got, err := m.Download(ctx, dev.Queue())
				if err == nil && !bytes.Equal(got.Pix, want.Pix) {
					err = errors.New("wrong pixels")
				}
				return err
			})
		}
		if err := workers.Wait(); err != nil {
			t.Errorf("with %d bytes to spare: %v", spare, err)
		}
	}
}
