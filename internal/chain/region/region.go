// Package region has the Go forms of the work in which a pixel can depend on any other:
// connected components, distances and flooding. The kernels in package pass give the
// same results to the bit, and cite the methods.
package region

import "iter"

// Size is that of an image whose pixels lie row by row and slice by slice. A picture has one slice.
type Size struct{ Width, Height, Slices int }

// Rows returns the number of rows in all the slices.
func (s Size) Rows() int { return s.Height * s.Slices }

// Pixels returns the number of pixels.
func (s Size) Pixels() int { return s.Width * s.Rows() }

// rowsBefore yields the earlier rows whose pixels can touch those of a row.
func (s Size) rowsBefore(row int, corners bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		y := row % s.Height
		if y > 0 && !yield(row-1) || row < s.Height {
			return
		}
		for dy := -1; dy <= 1; dy++ {
			if (dy == 0 || corners && y+dy >= 0 && y+dy < s.Height) && !yield(row-s.Height+dy) {
				return
			}
		}
	}
}
