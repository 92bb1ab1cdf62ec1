// Command imaging is the Go baseline of the benchmarks: a Gaussian blur, Sobel
// and luminance with github.com/disintegration/imaging, from file to file.
//
//	imaging [-runs N] IN OUT
//
// It prints the seconds that the filters alone took, a line for each run.
package main

import (
	"flag"
	"fmt"
	"image"
	"log"
	"runtime/debug"
	"time"

	"github.com/disintegration/imaging"
)

func main() {
	runs := flag.Int("runs", 1, "how often to filter the picture")
	version := flag.Bool("version", false, "print the package's version")
	flag.Parse()
	if *version {
		fmt.Println(packageVersion())
		return
	}
	if flag.NArg() != 2 || *runs < 1 {
		log.Fatal("usage: imaging [-runs N] IN OUT")
	}
	img, err := imaging.Open(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	if *runs > 1 {
		img = imaging.Clone(img) // in the package's own layout, which it reads fastest
	}
	var result *image.Gray
	for range *runs {
		begun := time.Now()
		result = edges(img)
		fmt.Println(time.Since(begun).Seconds())
	}
	if err := imaging.Save(result, flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}

func packageVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "github.com/disintegration/imaging" {
				return module.Version
			}
		}
	}
	return "unknown"
}

// edges works in 8-bit steps and takes |gx| + |gy|, which is the least that the
// package's operations allow. It returns one channel, which is quicker to save.
func edges(img image.Image) *image.Gray {
	blurred, absolute := imaging.Blur(img, 1), &imaging.ConvolveOptions{Abs: true}
	sum := imaging.Convolve3x3(blurred, [9]float64{-1, 0, 1, -2, 0, 2, -1, 0, 1}, absolute)
	down := imaging.Convolve3x3(blurred, [9]float64{-1, -2, -1, 0, 0, 0, 1, 2, 1}, absolute)
	for i, v := range down.Pix {
		sum.Pix[i] = uint8(min(int(sum.Pix[i])+int(v), 255))
	}
	grey, result := imaging.Grayscale(sum), image.NewGray(sum.Rect)
	for i := range result.Pix {
		result.Pix[i] = grey.Pix[4*i]
	}
	return result
}
