// Spectrum finds two tones that are buried in noise, by averaging the power spectra of
// a signal's pieces, as in Welch's method.
//
//	go run ./examples/spectrum
//
// In NumPy, its core would be:
//
//	window = np.sin(np.pi * np.arange(size) / size)**2
//	power = (abs(np.fft.rfft(signal.reshape(-1, size) * window))**2).mean(0)
//	left, middle, right = power[:-2], power[1:-1], power[2:]
//	peaks = np.argsort(-np.where(middle > np.maximum(left, right), middle, 0))[:2] + 1
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"github.com/clkit-go/clkit/nd"
)

func main() {
	on, err := nd.Open(os.Getenv("CLKIT_DEVICE"))
	if err == nil {
		defer on.Close()
		err = run(context.Background(), on, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

const rate, size = 8000, 1000 // samples in a second, and in a piece

// tones returns the frequencies of the k highest peaks, in hertz.
func tones(on *nd.Device, signal nd.Array[float32], k int) nd.Array[int64] {
	window := nd.Arange[float32](on, size).Mul(math.Pi / size).Sin().Square()
	power := nd.Magnitude(nd.RFFT(signal.Reshape(-1, size).Mul(window))).Square().Mean(0)
	left, middle, right := power.Slice(0, 0, -2), power.Slice(0, 1, -1), power.Slice(0, 2, power.Size())
	_, peaks := nd.Where(middle.Greater(left.Maximum(right)), middle, 0).TopK(k)
	return peaks.Add(1).Mul(rate / size)
}

func run(ctx context.Context, on *nd.Device, out io.Writer) error {
	turn := nd.Arange[float32](on, 4*rate).Mul(2 * math.Pi / rate)
	signal := turn.Mul(440).Sin().Add(turn.Mul(1320).Sin().Div(2))
	noise := nd.Normal[float32](nd.NewRandom(on, 1), 4*rate).Mul(2)
	hertz, err := tones(on, signal.Add(noise), 2).Values(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "tones at %d and %d Hz\n", hertz[0], hertz[1])
	return err
}
