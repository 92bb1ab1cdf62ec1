package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/clkit-go/clkit/cl"
)

func TestAnErrorStopsTheRunAndWaitsForTheRest(t *testing.T) {
	planted := errors.New("planted")
	var ended atomic.Int64
	err := Run(t.Context(), 1000, 4, func(ctx context.Context, i int) error {
		defer ended.Add(1)
		if i == 3 {
			return planted
		}
		<-ctx.Done()
		return nil
	})
	// A worker that has taken its index may see the cancellation before it starts.
	if !errors.Is(err, planted) || ended.Load() > 4 {
		t.Errorf("got %v after %d files, want the planted error after at most 4", err, ended.Load())
	}
}

func TestStops(t *testing.T) {
	const outOfResources, allocationFailure = -5, -4
	for err, want := range map[error]bool{
		&fs.PathError{Err: syscall.ENOSPC}:         runtime.GOOS != "windows",
		&fs.PathError{Err: syscall.EACCES}:         false,
		&cl.DriverError{Status: outOfResources}:    true,
		&cl.DriverError{Status: allocationFailure}: false,
		cl.ErrDeviceLost:                           true,
		&cl.BuildError{}:                           true,
		errors.New("corrupt"):                      false,
	} {
		if Stops(fmt.Errorf("a.png: %w", err)) != want {
			t.Errorf("%v: want %v", err, want)
		}
	}
}
