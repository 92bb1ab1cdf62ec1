// Command imaging is the Go baseline of the benchmarks: a Gaussian blur, Sobel
// and luminance with github.com/disintegration/imaging, from file to file.
//
//	imaging IN OUT
//
// It prints the seconds that the filters alone took.
package main

import (
	"fmt"
	"image"
	"log"
	"os"
	"time"

	"github.com/disintegration/imaging"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: imaging IN OUT")
	}
	img, err := imaging.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	begun := time.Now()
	result := edges(img)
	fmt.Println(time.Since(begun).Seconds())
	if err := imaging.Save(result, os.Args[2]); err != nil {
		log.Fatal(err)
	}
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
