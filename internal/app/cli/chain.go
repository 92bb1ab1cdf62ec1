package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/stage"
	"github.com/clkit-go/clkit/pipeline"
)

// chainFiles holds the paths that a chain names.
type chainFiles struct{ pictures, weights []string }

func (f chainFiles) all() []usedFile {
	return slices.Concat(filesAs("the second picture", f.pictures...), filesAs("the weights", f.weights...))
}

// parseChain lets a chain name files, as one typed by the user may. It reads the
// second pictures with the options.
func (con *console) parseChain(ctx context.Context, text string, options ...imageio.ReadOption) (*pipeline.Pipeline, chainFiles, error) {
	var files chainFiles
	p, err := pipeline.Parse(text,
		pipeline.WithImageReader(func(path string) (*imageops.Image, error) {
			files.pictures = append(files.pictures, path)
			return loadPicture(ctx, path, options)
		}),
		pipeline.WithFileReader(func(path string) ([]byte, error) {
			files.weights = append(files.weights, path)
			return readWeights(path)
		}))
	// A chain that fails has its trace too, so that is checked first.
	return p, files, cmp.Or(con.keepApart(nil, files.all()), err)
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
