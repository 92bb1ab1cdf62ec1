package batch

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
)

// Workers returns how many files to have under way. They outnumber the cores,
// since some are always waiting for the device or the disk.
func Workers() int { return runtime.GOMAXPROCS(0)*3/2 + 1 }

// Run starts work on 0…n−1 in order, on that many goroutines. The first error
// cancels the rest. Run returns it once all have ended, and so have cleaned up.
func Run(ctx context.Context, n, workers int, work func(ctx context.Context, index int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, max(workers, 1)) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Stops reports whether one file's error would be that of all the rest: the disk
// is full or read-only, the device has failed, or the chain does not compile.
func Stops(err error) bool {
	if number, ok := errors.AsType[syscall.Errno](err); ok {
		const handleDiskFull, diskFull = 39, 112 // Windows's codes
		if runtime.GOOS == "windows" {
			return number == handleDiskFull || number == diskFull
		}
		return number == syscall.ENOSPC || number == syscall.EDQUOT || number == syscall.EROFS
	}
	if errors.Is(err, cl.ErrOutOfMemory) { // a smaller file may fit
		return false
	}
	return errors.Is(err, cl.ErrDeviceLost) || errors.As(err, new(*cl.DriverError)) || errors.As(err, new(*cl.BuildError))
}
