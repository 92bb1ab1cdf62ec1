package host

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// checkMemory refuses a program whose planes, at so many times their size, cannot
// fit with some more bytes. Go would not survive the attempt.
func checkMemory(p program, times float64, moreBytes int) error {
	const notWorthAsking = 64 << 20
	planes := times * float64(p.peakBytes())
	if planes < notWorthAsking {
		return nil
	}
	if err := hostmem.Check(planes + float64(moreBytes)); err != nil {
		return fmt.Errorf("the Go form holds whole planes of floats: %w", err)
	}
	return nil
}

// peakBytes returns the most that the planes alive at one time take.
func (p program) peakBytes() int {
	var alive, peak int
	order := p.order()
	next := func() (int, error) { // evaluate makes the planes in this order
		bytes := 4 * p.samples[order[0]]
		if alive += bytes; order[0].Op != nil {
			peak = max(peak, alive+order[0].Op.Scratch*p.samples[order[0]])
		}
		order, peak = order[1:], max(peak, alive)
		return bytes, nil
	}
	_ = evaluate(p, evaluator[int]{ // none of these fails
		load:    func(channel) (int, error) { return next() },
		apply:   func(*graph.Op, ...int) (int, error) { return next() },
		result:  func(int, int) error { return nil },
		release: func(bytes int) { alive -= bytes },
	})
	return peak
}
