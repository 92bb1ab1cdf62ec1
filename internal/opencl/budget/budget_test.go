package budget

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// device is a ledger as package cl offers it.
type device struct{ Ledger }

func (d *device) Budget() int64 { return d.Limit() }

func (d *device) Reserve(ctx context.Context, bytes int64, use func(context.Context) error) error {
	within, end, err := d.Ledger.Reserve(ctx, bytes)
	if err != nil {
		return err
	}
	defer end()
	return use(within)
}

// Each piece of work takes its parts one by one, with no idea of their sum. Had it
// waited for them, the goroutines would soon hold a part each, for ever.
func TestWorkOfUnknownNeedFinishesWithinTheLimit(t *testing.T) {
	const limit, parts = 100, 4
	var dev device
	dev.SetLimit(limit)
	var held, tries, finished atomic.Int64
	work := func(ctx context.Context, part int64) (struct{}, error) {
		tries.Add(1)
		for range parts {
			claim, err := dev.Take(ctx, part)
			if err != nil {
				return struct{}{}, err
			}
			defer claim.Release()
			defer held.Add(-part)
			if now := held.Add(part); now > limit {
				t.Errorf("%d bytes are held", now)
			}
			runtime.Gosched()
		}
		finished.Add(1)
		return struct{}{}, nil
	}
	var all sync.WaitGroup
	for worker := range 64 {
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), 0))
			for round := range 50 {
				ctx, cancel := context.WithCancel(t.Context())
				givesUp, part := round%5 == 0, 1+random.Int64N(limit/parts)
				if givesUp {
					go cancel()
				}
				_, err := Whole(ctx, &dev, func(ctx context.Context) (struct{}, error) { return work(ctx, part) })
				cancel()
				if err != nil && (!givesUp || !errors.Is(err, context.Canceled)) {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if dev.taken != 0 || dev.Waiting() != 0 || tries.Load() <= finished.Load() || tries.Load() > 64*50*(parts+1) {
		t.Errorf("%d bytes are taken and %d wait; %d tries finished %d", dev.taken, dev.Waiting(), tries.Load(), finished.Load())
	}
}

func TestTheCallersOwnReservationIsNotRenewed(t *testing.T) {
	var dev device
	dev.SetLimit(10)
	if _, err := dev.Take(t.Context(), 5); err != nil {
		t.Fatal(err)
	}
	tries := 0
	err := dev.Reserve(t.Context(), 2, func(ctx context.Context) error {
		_, err := Whole(ctx, &dev, func(ctx context.Context) (Claim, error) {
			tries++
			return dev.Take(ctx, 6)
		})
		return err
	})
	if short, ok := errors.AsType[*Shortfall](err); !ok || short.Needed != 6 || tries != 1 {
		t.Errorf("got %v after %d tries", err, tries)
	}
}

func TestNobodyWaitsForLastingMemory(t *testing.T) {
	var dev device
	dev.SetLimit(10)
	waited := make(chan error)
	var kept Claim
	err := dev.Reserve(t.Context(), 4, func(ctx context.Context) (err error) {
		go func() {
			_, err := dev.Take(t.Context(), 8)
			waited <- err
		}()
		for dev.Waiting() == 0 {
			runtime.Gosched()
		}
		kept, err = dev.Take(Lasting(ctx), 3)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if tooLarge, ok := errors.AsType[*TooLarge](<-waited); !ok || *tooLarge != (TooLarge{Asked: 8, Limit: 10, Lasting: 3}) {
		t.Errorf("the waiter got %v", tooLarge)
	}
	kept.Release()
	if _, err := dev.Take(t.Context(), 10); err != nil {
		t.Error(err)
	}
}
