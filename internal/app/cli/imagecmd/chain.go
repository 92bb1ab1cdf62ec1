// Package imagecmd has what clkit filter and clkit measure share of their flags and their output.
package imagecmd

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/chain/stage"
	"github.com/clkit-go/clkit/pipeline"
)

// OpenDevice is [console.OpenDevice] with no garbage collection until the device is
// open. The first image would set one off, and while a driver is being loaded
// it holds up the decoder for tens of milliseconds.
func OpenDevice(c *cli.Context, isBatch bool, secondsInGo func() float64) (wait func() (work.Device, error)) {
	if !isBatch {
		console.ExpectFewQueues()
	}
	if wait = console.OpenDevice(c, secondsInGo); console.IsAuto(c) {
		return wait // which nobody may call before the job is known
	}
	percent := debug.SetGCPercent(-1)
	go func() {
		if _, _ = wait(); percent >= 0 {
			debug.SetGCPercent(percent)
		}
	}()
	return wait
}

// ChainFiles holds the paths that a chain names.
type ChainFiles struct{ Pictures, Weights []string }

// All returns the files with their roles.
func (f ChainFiles) All() []console.UsedFile {
	return slices.Concat(console.FilesAs("the second picture", f.Pictures...), console.FilesAs("the weights", f.Weights...))
}

// ParseChain lets a chain name files, as one typed by the user may. It reads the
// second pictures by the settings.
func ParseChain(ctx context.Context, con *console.Console, text string, settings *engine.Settings) (*pipeline.Pipeline, ChainFiles, error) {
	var files ChainFiles
	p, err := pipeline.Parse(text,
		pipeline.WithImageReader(func(path string) (*imageops.Image, error) {
			files.Pictures = append(files.Pictures, path)
			return settings.LoadPicture(ctx, path)
		}),
		pipeline.WithFileReader(func(path string) ([]byte, error) {
			files.Weights = append(files.Weights, path)
			return readWeights(path)
		}))
	// A chain that fails has its trace too, so that is checked first.
	return p, files, cmp.Or(con.KeepApart(nil, files.All()), err)
}

// readWeights reads just enough of a large file, or of an endless one, for the parser to refuse it.
func readWeights(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, stage.MaxWeightsFile+1))
}
