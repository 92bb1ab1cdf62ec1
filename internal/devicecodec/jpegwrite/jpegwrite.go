// Package jpegwrite encodes JPEG files on an OpenCL device, to the same bytes as package jpeg.
// The files code.cl and join.cl explain the method.
package jpegwrite

import (
	"context"
	"embed"
	"fmt"
	"io"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/devicecodec/jpegwrite", kernelFiles) }

// program serves every quality, sampling and number of channels.
var program = func() launch.Program {
	source := kerneltext.Dialect
	for _, file := range []string{"transform.cl", "code.cl", "join.cl"} {
		text, _ := kernelFiles.ReadFile(file) // embedded, so it is there
		source += fmt.Sprintf("#line 1 %q\n%s\n", file, text)
	}
	return launch.Program{File: "code.cl", Source: source, FewBuiltins: true}
}()

var (
	op = schedule.Register(schedule.Operation{Name: "encode", Help: "JPEG's encoder on the device"})

	deviceSetting = op.Declare(schedule.Setting{Name: "encode.device", Help: "the device encodes: 0 never, 1 where it is likely to be faster, 2 wherever it can",
		Default: whereFaster, Max: wherePossible})
	pixelsSetting = op.Declare(schedule.Setting{Name: "encode.pixels", Help: "the fewest pixels for which a GPU is taken to be faster",
		Default: 1 << 19})
	blocksSetting = op.Declare(schedule.Setting{Name: "encode.blocks", Help: "blocks of 8 × 8 samples that a work-group codes",
		Default: 192, Min: fewestBlocks, Max: 1024})
	scratchSetting = op.Declare(schedule.Setting{Name: "encode.scratch", Help: "about the most KiB for the codes of one launch",
		Default: 256 << 10, Min: 1, Max: 1 << 20})
)

// The values of the setting encode.device.
const (
	never = iota
	whereFaster
	wherePossible
)

// Faster reports whether [Encode] will try an image of that shape, because the device is likely to beat Go at it.
func Faster(ctx context.Context, dev *cl.Device, shape imageops.Shape) bool {
	settings := schedule.For(ctx, dev)
	use := settings.Get(deviceSetting)
	return shape.Depth == imageops.Uint8 && use != never &&
		(use == wherePossible || dev.Info().Kind == cl.GPU && shape.NumPixels() >= settings.Get(pixelsSetting))
}

// Prepare compiles the kernels ahead of the first image.
func Prepare(ctx context.Context, dev *cl.Device) error {
	_, err := fitKernels(ctx, dev)
	return err
}

// Encode writes what [imageio.Encode] would for an image with these samples, after the work before it
// on q. If it is not done, and there is no error, nothing is written and the image is for the Go encoder.
func Encode(ctx context.Context, q *cl.Queue, w io.Writer, pix *cl.Buffer[byte], shape imageops.Shape, profile imageops.Profile, options []imageio.WriteOption) (done bool, err error) {
	if !Faster(ctx, q.Device(), shape) {
		return false, nil
	}
	settings, plain, err := codec.JPEGOptions(ctx, shape, profile, options)
	if !plain || err != nil {
		return false, err
	}
	k, err := fitKernels(ctx, q.Device())
	if err != nil {
		return false, err
	}
	err = jpeg.EncodeWith(w, shape, settings, func(recipe *jpeg.Recipe) (bool, error) {
		return newScan(k, q, pix, shape, recipe).write(ctx, w)
	})
	return err == nil, err
}

// kernels is the program, as it was compiled for a device.
type kernels struct {
	*cl.Program
	group  launch.Group
	blocks int // in a work-group's local memory
}

const (
	// fewestBlocks holds three units, so that any tile but a band's last has more than a byte.
	fewestBlocks = 3 * 6
	// blockWords is the most that a block's codes take: 22 bits for its mean, and 26 for each other coefficient.
	blockWords = 52
)

// slotWords is the room for a tile's codes. The unit before the tile leaves some to spare.
func (k kernels) slotWords() int { return k.blocks * blockWords }

func fitKernels(ctx context.Context, dev *cl.Device) (kernels, error) {
	return launch.Fit(launch.LimitsOf(dev.Info()), func(l launch.Limits) (k kernels, err error) {
		const tableBytes, blockBytes = 4 << 10, 144 // in local memory
		k.blocks = min(schedule.For(ctx, dev).Get(blocksSetting), (l.LocalMemory-tableBytes)/blockBytes)
		if k.blocks < fewestBlocks {
			return k, launch.LacksLocalMemory(dev.Info(), 1, tableBytes+fewestBlocks*blockBytes)
		}
		k.group = launch.UpTo(k.blocks, 1).Within(l)
		k.Program, err = program.With(launch.Int("GROUP", k.group.X), launch.Int("BLOCKS", k.blocks), launch.Int("SLOT_WORDS", k.slotWords())).Build(ctx, dev)
		for _, name := range []string{"code_tiles", "count_bytes", "join_tiles"} {
			if err == nil {
				err = launch.Check(dev, k.Program, name, k.group.X)
			}
		}
		return k, err
	})
}
