// Draw saves the sample picture as the PNG file that its argument names.
package main

import (
	"bytes"
	"image/png"
	"log"
	"os"

	"github.com/clkit-go/clkit/internal/app/scene"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: draw OUT.png")
	}
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	if err := encoder.Encode(&file, scene.Image()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}
