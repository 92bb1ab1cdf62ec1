package batch

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is every Count-th file of a batch, from the Index-th, counted from 1.
// Neighbours tend to be alike in size, so dealing them out in turn evens the work.
// The zero Shard is the whole batch.
type Shard struct{ Index, Count int }

// ParseShard reads the form "2/8".
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return Shard{}, fmt.Errorf("a shard is K/N with K from 1 to N, as in 1/4, not %q", text)
	}
	return Shard{index, count}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// has reports whether the file at a position, counted from 0, is the shard's.
func (s Shard) has(position int) bool { return s.Count == 0 || position%s.Count == s.Index-1 }
