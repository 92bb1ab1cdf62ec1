package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// A stream of frames is fastest from pinned memory, with a few goroutines: one's
// upload then overlaps another's kernels and a third's download.
func ExampleRunner_ApplyInto() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	p, err := pipeline.Parse("gain:2")
	if err != nil {
		log.Fatal(err)
	}
	run, err := p.On(dev)
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()

	in := imageops.Shape{Width: 1920, Height: 1080, Channels: 1, Depth: imageops.Uint8}
	out, err := p.Output(in)
	if err != nil {
		log.Fatal(err)
	}
	const workers = 4
	corners := make([]byte, 10) // one sample of each frame's result
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			pinned, err := cl.NewPinned[byte](ctx, dev, in.NumBytes()+out.NumBytes())
			if err != nil {
				return err
			}
			defer pinned.Close()
			return pinned.Use(ctx, func(memory []byte) error {
				src := &imageops.Image{Shape: in, Pix: memory[:in.NumBytes()]}
				dst := &imageops.Image{Shape: out, Pix: memory[in.NumBytes():]}
				for frame := worker; frame < len(corners); frame += workers {
					src.Pix[0] = byte(frame) // a camera or a decoder would fill all of src
					if err := run.ApplyInto(ctx, dst, src); err != nil {
						return err
					}
					corners[frame] = dst.Pix[0]
				}
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", corners)
	// Output: [0 2 4 6 8 10 12 14 16 18]
}

// With the levels of the whole stack, a dim page stays dimmer than a bright one.
func ExampleRunner_Measure() {
	ctx := context.Background()
	p, err := pipeline.Parse("normalize")
	if err != nil {
		log.Fatal(err)
	}
	shape := imageops.Shape{Width: 2, Height: 1, Channels: 1, Depth: imageops.Uint8}
	pages := []*imageops.Image{{Shape: shape, Pix: []byte{10, 20}}, {Shape: shape, Pix: []byte{40, 60}}}

	run, err := p.OnHost().Measure(ctx, func(yield func(*imageops.Image, error) bool) {
		for _, page := range pages {
			if !yield(page, nil) {
				return
			}
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()
	for _, page := range pages {
		result, err := run.Apply(ctx, page)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%d\n", result.Pix)
	}
	// Output:
	// [0 51]
	// [153 255]
}

func ExamplePipeline_Geometry() {
	p, err := pipeline.Parse("gauss,resize:500:100,rotate:90")
	if err != nil {
		log.Fatal(err)
	}
	g, err := p.Geometry(imageops.Shape{Width: 1000, Height: 800, Channels: 1, Depth: imageops.Uint16})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.PixelSize(0.25, 0.25)) // micrometres, say
	// Output: 2 0.5
}
