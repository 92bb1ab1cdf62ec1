package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Selection says which objects to keep. It is the parameters of the kernel "select".
type Selection struct {
	Min, Max int // pixels, inclusive
	DropEdge bool
}

// Entry is what a selection needs to know of an object, or of some part of it.
type Entry struct {
	Label  uint32
	OnEdge bool
	Pixels int
	First  int // the index of its first pixel
}

func (e *Entry) add(part Entry) {
	e.OnEdge, e.Pixels, e.First = e.OnEdge || part.OnEdge, e.Pixels+part.Pixels, min(e.First, part.First)
}

// A Census gathers the entries of an image's parts, in any order.
type Census struct{ entries []Entry }

// Add copies entries into the census.
func (c *Census) Add(entries []Entry) (err error) {
	if c.entries, err = hostmem.Grow(c.entries, len(entries)); err != nil {
		return fmt.Errorf("a list of more than %d objects: %w", len(c.entries), err)
	}
	c.entries = append(c.entries, entries...)
	return nil
}

// A Numbering gives labels their new numbers.
type Numbering struct {
	labels, numbers []uint32 // the labels are in order
}

// Number ends the census. It numbers the selected objects from 1, in the order of their first pixels.
func (c *Census) Number(s Selection) (Numbering, error) {
	if err := hostmem.Check(float64(8 * len(c.entries))); err != nil {
		return Numbering{}, fmt.Errorf("numbering %d objects: %w", len(c.entries), err)
	}
	slices.SortFunc(c.entries, func(a, b Entry) int { return cmp.Compare(a.Label, b.Label) })
	n := Numbering{labels: make([]uint32, 0, len(c.entries))}
	kept := c.entries[:0]
	for rest := c.entries; len(rest) > 0; {
		e := rest[0]
		for rest = rest[1:]; len(rest) > 0 && rest[0].Label == e.Label; rest = rest[1:] {
			e.add(rest[0])
		}
		if n.labels = append(n.labels, e.Label); e.Pixels >= s.Min && e.Pixels <= s.Max && (!s.DropEdge || !e.OnEdge) {
			kept = append(kept, e)
		}
	}
	slices.SortFunc(kept, func(a, b Entry) int { return cmp.Compare(a.First, b.First) })
	n.numbers, c.entries = make([]uint32, len(n.labels)), nil
	for i, e := range kept {
		n.numbers[n.placeOf(e.Label)] = uint32(i + 1)
	}
	return n, nil
}

// Renumber ends the census, and writes the new numbers of the labels in src.
func (c *Census) Renumber(ctx context.Context, s Selection, dst, src []uint32) error {
	n, err := c.Number(s)
	if err != nil {
		return err
	}
	return n.Apply(ctx, dst, src)
}

// placeOf returns that of a label of the census. Most have no gaps, and need no search.
func (n Numbering) placeOf(label uint32) int {
	if int(label) <= len(n.labels) && n.labels[label-1] == label {
		return int(label - 1)
	}
	place, _ := slices.BinarySearch(n.labels, label)
	return place
}

// Apply writes the numbers of the labels in src, which are 0 or in the census. dst may be src.
func (n Numbering) Apply(ctx context.Context, dst, src []uint32) error {
	return parallel.For(ctx, len(src), 1<<17, func(from, to int) {
		var label, number uint32
		for i := from; i < to; i++ {
			if src[i] != label {
				if label, number = src[i], 0; label != 0 {
					number = n.numbers[n.placeOf(label)]
				}
			}
			dst[i] = number
		}
	})
}

// Apply is the Go form of the kernel "select".
func (s Selection) Apply(ctx context.Context, dst []uint32, src Labels) error {
	var (
		census Census
		mu     sync.Mutex
		failed error
	)
	rows := len(src.Pix) / src.Width
	lastSlice := rows/src.Height - 1
	err := parallel.For(ctx, rows, src.rowsAtOnce(), func(from, to int) {
		var entries []Entry
		places := map[uint32]int{}
		src.eachRun(from, to, func(label uint32, at, length int, place [3]int) {
			x, y, z := place[0], place[1], place[2]
			onEdge := x == 0 || x+length == src.Width || y == 0 || y == src.Height-1 || lastSlice > 0 && (z == 0 || z == lastSlice)
			run := Entry{Label: label, OnEdge: onEdge, Pixels: length, First: at}
			if k, known := places[label]; known {
				entries[k].add(run)
			} else {
				places[label], entries = len(entries), append(entries, run)
			}
		})
		mu.Lock()
		defer mu.Unlock()
		if failed == nil {
			failed = census.Add(entries)
		}
	})
	if err = cmp.Or(err, failed); err != nil {
		return err
	}
	return census.Renumber(ctx, s, dst, src.Pix)
}
