package rank

// extreme finds each window's smallest or largest key, along the rows and then
// down the columns. The extremes of two runs that touch or overlap give that of
// their union, so each sweep doubles the run that a key stands for.
func (t *tile) extreme(size int, largest bool) {
	for _, stride := range [...]int{1, t.width} {
		for run := 1; run < size; {
			step := min(run, size-run)
			far := t.keys[step*stride:]
			near := t.keys[:len(far)]
			if largest {
				for i, key := range far {
					near[i] = max(near[i], key)
				}
			} else {
				for i, key := range far {
					near[i] = min(near[i], key)
				}
			}
			run += step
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

func (t *tile) row(y int) []uint32 { return t.keys[y*t.width:][:t.width] }

func middleOf(a, b, c uint32) uint32 { return max(min(a, b), min(max(a, b), c)) }
