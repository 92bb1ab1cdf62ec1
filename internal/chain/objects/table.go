package objects

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// Table has a row for each object. It gathers the tables of an image's parts.
type Table struct {
	Layout
	words  int
	blocks [][]uint32 // of rows, which never move
	index  []place
	memory hostmem.Allowance
}

type place struct{ label, block, row uint32 }

// NewTable returns a table without rows.
func NewTable(l Layout) *Table { return &Table{Layout: l, words: l.Words()} }

// Add copies rows into the table, but for those whose label is 0.
func (t *Table) Add(rows []uint32) error {
	count := 0
	for k := 0; k < len(rows); k += t.words {
		if rows[k] != 0 {
			count++
		}
	}
	var err error
	t.index, err = hostmem.Grow(t.index, count)
	if err = cmp.Or(err, t.memory.Take(4*count*t.words)); err != nil {
		return fmt.Errorf("a table of more than %d objects: %w", len(t.index), err)
	}
	block := make([]uint32, 0, count*t.words)
	for row := range slices.Chunk(rows, t.words) {
		if row[0] != 0 {
			t.index = append(t.index, place{row[0], uint32(len(t.blocks)), uint32(len(block) / t.words)})
			block = append(block, row...)
		}
	}
	t.blocks = append(t.blocks, block)
	return nil
}

// Finish sorts the rows by label, and merges those of one object.
func (t *Table) Finish() {
	slices.SortFunc(t.index, func(a, b place) int { return cmp.Compare(a.label, b.label) })
	merged := t.index[:0]
	for _, p := range t.index {
		if last := len(merged) - 1; last >= 0 && merged[last].label == p.label {
			t.merge(t.row(merged[last]), t.row(p))
		} else {
			merged = append(merged, p)
		}
	}
	t.index = merged
}

// Len returns the number of objects in a finished table.
func (t *Table) Len() int { return len(t.index) }

func (t *Table) row(p place) []uint32 { return t.blocks[p.block][int(p.row)*t.words:][:t.words] }
