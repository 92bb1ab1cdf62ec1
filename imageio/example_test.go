package imageio_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
)

func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "counts.png")

	counts, _ := imageops.FromSamples([]uint16{0, 500, 4095}, 3, 1, 1)
	if err := imageio.Save(context.Background(), path, counts); err != nil {
		fmt.Println(err)
		return
	}
	img, err := imageio.Load(context.Background(), path)
	if err != nil {
		fmt.Println(err)
		return
	}
	samples, _ := imageops.Samples[uint16](img)
	fmt.Println(img.Shape, samples)
	// Output: 3×1 grey 16-bit [0 500 4095]
}

func ExampleNewReader() {
	ctx := context.Background()
	var file bytes.Buffer
	if err := imageio.Encode(ctx, &file, image.NewGray(image.Rect(0, 0, 64, 48)), imageio.TIFF); err != nil {
		log.Fatal(err)
	}

	reader, err := imageio.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reader.Format(), reader.Shape()) // enough to start compiling kernels
	img, err := reader.Decode(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(img.Pix), "bytes")
	// Output:
	// TIFF 64×48 grey 8-bit
	// 3072 bytes
}

func ExampleWithWarnings() {
	transparent := image.NewNRGBA(image.Rect(0, 0, 8, 8))
	err := imageio.Encode(context.Background(), io.Discard, transparent, imageio.JPEG,
		imageio.WithQuality(80), imageio.WithWarnings(func(message string) { fmt.Println("warning:", message) }))
	if err != nil {
		log.Fatal(err)
	}
	// Output: warning: JPEG has no transparency: the image is put on white (PNG and TIFF keep it)
}

func ExampleDecode_errors() {
	_, err := imageio.Decode(context.Background(), strings.NewReader("\x89PNG\r\n\x1a\n"))
	fmt.Println(errors.Is(err, imageio.ErrCorrupt), err)
	// Output: true corrupt image: the file is truncated
}

func ExampleWithExtension() {
	img, _ := imageops.FromSamples([]uint8{255, 0, 0}, 1, 1, 3)
	var file bytes.Buffer
	err := imageio.Encode(context.Background(), &file, img, imageio.PNM,
		imageio.WithExtension("pgm"), imageio.WithWarnings(func(message string) { fmt.Println("warning:", message) }))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", file.Bytes())
	// Output:
	// warning: PGM has no colour: the image is made grey
	// "P5\n1 1\n255\nL"
}

func ExampleFormat_Keeps() {
	for _, format := range []imageio.Format{imageio.PNG, imageio.JPEG, imageio.HEIF} {
		fmt.Println(format.Extension(), format.CanWrite(), format.Keeps(imageops.Uint16))
	}
	// Output:
	// .png true true
	// .jpg true false
	// .heic false false
}

func ExampleWithMaxPixels() {
	_, err := imageio.NewReader(strings.NewReader("P5 3000 2000 255\n"), imageio.WithMaxPixels(1_000_000))
	fmt.Println(errors.Is(err, imageio.ErrLimit), err)
	// Output: true past a limit: 3000×2000 is more than the limit of 1000000 pixels
}
