package ndimage_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/nd"
	"github.com/clkit-go/clkit/nd/ndimage"
	"github.com/clkit-go/clkit/pipeline"
)

// An array goes through a pipeline and comes back, without leaving the device.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dev, err1 := cl.Open("")
	p, err2 := pipeline.Parse("invert")
	check(errors.Join(err1, err2))
	defer dev.Close() // and with it the images
	run, err := p.On(dev)
	check(err)

	on := nd.On(dev.Queue())
	src, err := ndimage.Image(ctx, nd.From(on, []uint8{0, 5, 250, 255}, 2, 2))
	check(err)
	dst, err := pipeline.NewDeviceImage(ctx, dev, src.Shape())
	check(err)
	_, err = run.Run(ctx, on.Queue(), dst, src)
	check(err)
	fmt.Println(ndimage.From[uint8](on, dst))
	// Output:
	// [[255 250]
	//  [  5   0]] <nil>
}
