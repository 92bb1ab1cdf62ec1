package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/cli"
	"github.com/clkit-go/clkit/internal/app/scene"
)

// drawObjects draws the sample of nuclei, with half a micron to a pixel, and the guide's overlays of it.
func drawObjects(ctx context.Context) error {
	const sample, pictures = "testdata/nuclei.tif", galleryFolder + "pictures/"
	img, _ := scene.Nuclei()
	calibration := imageio.Metadata{Description: "ImageJ=1.11a\nunit=micron\n", XResolution: 2, YResolution: 2}
	if err := imageio.Save(ctx, sample, img, imageio.WithMetadata(calibration)); err != nil {
		return err
	}
	for _, line := range []string{
		"measure " + sample + " --overlay " + pictures + "nuclei-otsu.jpg --out " + os.DevNull + " --chain gauss:2,otsu",
		"measure " + sample + " --overlay " + pictures + "nuclei-split.jpg --out " + os.DevNull + " --chain gauss:2,otsu,fillholes,split,select:100:edge=drop",
	} {
		if cli.Main(strings.Fields(line+" --device host --quiet"), nil, os.Stdout, os.Stderr) != 0 {
			return fmt.Errorf("clkit %s failed", line)
		}
	}
	return nil
}
