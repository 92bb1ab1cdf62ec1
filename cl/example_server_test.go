package cl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/clkit-go/clkit/cl"
)

// Eight requests share a budget that has room for two. Each needs two buffers, and
// waits for both at once: if each took one first, none might get its second.
func ExampleDevice_Reserve() {
	dev, err := cl.Open("")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	const size = 1 << 20
	if err := dev.SetBudget(4 * size); err != nil {
		log.Fatal(err)
	}

	request := func(ctx context.Context) error {
		src, err := cl.Upload(ctx, dev.Queue(), make([]byte, size))
		if err != nil {
			return err
		}
		defer src.Close()
		dst, err := cl.Alloc[byte](ctx, dev, size)
		if err != nil {
			return err
		}
		defer dst.Close()
		_, err = cl.Copy(dev.Queue(), dst, src)
		return err
	}
	var requests sync.WaitGroup
	for range 8 {
		requests.Go(func() {
			if err := dev.Reserve(context.Background(), 2*size, request); err != nil {
				log.Fatal(err)
			}
		})
	}
	requests.Wait()
	fmt.Println("within the budget:", dev.Stats().PeakBytes <= dev.Budget())
	// Output: within the budget: true
}

// A server asks for its device at each request, and gets a new one once the old one
// is lost. Buffers, programs and runners belong to a device, so make those anew too.
func ExampleDevice_Err() {
	var (
		mu      sync.Mutex
		current *cl.Device
	)
	device := func() (dev *cl.Device, err error) {
		mu.Lock()
		defer mu.Unlock()
		if errors.Is(current.Err(), cl.ErrDeviceLost) {
			_ = current.Close() // requests that still use it get ErrDeviceLost
			current = nil
		}
		if current == nil {
			current, err = cl.Open("")
		}
		return current, err
	}

	dev, err := device()
	if err != nil {
		log.Fatal(err) // some drivers recover only in a new process: exit, and be restarted
	}
	defer dev.Close()
	fmt.Println(dev.Err())
	// Output: <nil>
}
