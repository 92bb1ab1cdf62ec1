package rank

// extreme finds each window's smallest or largest key, along the rows and then
// down the columns. The extremes of two runs that touch or overlap give that of
// their union, so each sweep doubles the run that a key stands for.
func (t *tile) extreme(window box, largest bool) {
	for _, axis := range [...]struct{ size, stride int }{{window.width, 1}, {window.height, t.width}} {
		for run := 1; run < axis.size; {
			step := min(run, axis.size-run)
			far := t.keys[step*axis.stride:]
			merge(t.keys[:len(far)], far, largest)
			run += step
		}
	}
}

// merge replaces each key by the smaller or the larger of itself and the other.
func merge(keys, others []uint32, largest bool) {
	if others = others[:len(keys)]; largest {
		for i, key := range others {
			keys[i] = max(keys[i], key)
		}
	} else {
		for i, key := range others {
			keys[i] = min(keys[i], key)
		}
	}
}

// median3 finds the medians of 3 × 3 windows. Once the columns are sorted, the
// median is that of the largest low, the middle middle and the smallest high.
func (t *tile) median3() {
	for y := range t.height - 2 {
		top, centre, bottom := t.row(y), t.row(y+1), t.row(y+2)
		var low0, middle0, high0, low1, middle1, high1 uint32
		for x, a := range top {
			b, c := centre[x], bottom[x]
			low, middle, high := min(a, b, c), middleOf(a, b, c), max(a, b, c)
			if x >= 2 {
				top[x-2] = middleOf(max(low0, low1, low), middleOf(middle0, middle1, middle), min(high0, high1, high))
			}
			low0, middle0, high0, low1, middle1, high1 = low1, middle1, high1, low, middle, high
		}
	}
}

func middleOf(a, b, c uint32) uint32 { return max(min(a, b), min(max(a, b), c)) }
