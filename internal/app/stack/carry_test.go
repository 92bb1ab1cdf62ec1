package stack_test

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func TestCarry(t *testing.T) {
	resolution := func(x, y float64, unit imageio.Unit, description string) imageio.Metadata {
		return imageio.Metadata{XResolution: x, YResolution: y, Unit: unit, Description: description}
	}
	const microns = "ImageJ=1\nunit=micron\n"
	scan, photo := resolution(300, 150, imageio.Inch, ""), resolution(72, 72, imageio.Inch, "")
	square := resolution(300, 300, imageio.Inch, "")
	page := codectest.Noise(imageops.Shape{Width: 8, Height: 4, Channels: 1, Depth: imageops.Uint8})
	for _, c := range []struct {
		chain    string
		in, want imageio.Metadata
		warning  string
	}{
		{"gauss", scan, scan, ""},
		{"resize:4:8", scan, resolution(150, 300, imageio.Inch, ""), ""},
		{"resize:4:4,rotate:-90", square, resolution(300, 150, imageio.Inch, ""), ""},
		{"rotate:30", square, square, ""},
		{"resize:4", photo, photo, ""},
		{"resize:4", resolution(1, 1, imageio.NoUnit, microns), resolution(0.5, 0.5, imageio.NoUnit, microns), ""},
		{"rotate:30", resolution(2, 1, imageio.NoUnit, microns),
			resolution(0, 0, imageio.NoUnit, "ImageJ=1\nunit=pixel\nzunit=micron\nyunit=pixel\n"), "resolution is dropped"},
		{"denoise", resolution(1, 1, imageio.NoUnit, microns+"max=9\n"), resolution(1, 1, imageio.NoUnit, microns+"max=9\n"), ""},
		{"invert", resolution(1, 1, imageio.NoUnit, microns+"max=9\n"), resolution(1, 1, imageio.NoUnit, microns), ""},
	} {
		var warnings string
		in := open(t, write(t, c.in, []*imageops.Image{page}))
		got, err := stack.Carry(in, parse(t, c.chain), imageio.TIFF, func(message string) { warnings += message })
		if err != nil || !reflect.DeepEqual(got, c.want) || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: got %+v, %v and the warnings %q; want %+v", c.chain, got, err, warnings, c.want)
		}
	}

	warning := ""
	in := open(t, write(t, resolution(4, 4, imageio.NoUnit, microns), []*imageops.Image{page}))
	got, err := stack.Carry(in, parse(t, "gauss"), imageio.PNG, func(message string) { warning = message })
	if err != nil || got.Description != "" || !strings.Contains(warning, "PNG cannot hold the microscope's calibration") {
		t.Errorf("for PNG: got %+v, %v and the warning %q", got, err, warning)
	}
}

func TestFijiStack(t *testing.T) {
	file, err := os.ReadFile(testenv.Corpus(t, "tiff/_blobs_3d_fiji_skeleton.tif"))
	codectest.Must(t, err)
	in, p := open(t, file), parse(t, "resize:16")
	var written bytes.Buffer
	_, err = stack.Process(t.Context(), &written, stack.Job{In: in, Pipeline: p, Runner: p.OnHost(), Format: imageio.TIFF})
	codectest.Must(t, err)
	out := open(t, written.Bytes())
	last, err := out.Page(29)
	codectest.Must(t, err)
	if got := out.Metadata(); got.Description != in.Metadata().Description || got.XResolution != 0.5 {
		t.Errorf("the first page has %+v", got)
	}
	if got := last.Metadata(); got.Description != "" || got.XResolution != 0.5 {
		t.Errorf("the last page has %+v", got)
	}
}
