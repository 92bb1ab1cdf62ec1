package region

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Stored describes an image that stands where labels are needed. It is a mask if its samples
// that are not 0 are all alike. Otherwise they must be the labels themselves.
type Stored struct {
	Type    dtype.Type // Float32 for any computed values
	Rounded bool       // 32-bit integers have passed through floats
	Gap     uint32     // as for [Components]
}

// IsMask decides from the least and the greatest bits of the samples that are not 0. The
// greatest is 0 if there are none.
func (s Stored) IsMask(least, greatest uint32) (bool, error) {
	isNegative := s.Type.Class() == dtype.Signed && greatest>>(8*s.Type.Size()-1) != 0
	switch {
	case s.Rounded && greatest >= 1<<24 && !isNegative: // several may have become one
		return false, fmt.Errorf("%w: labels from 2²⁴ up would be rounded by the stages before; begin with select, which numbers them again", graph.ErrRange)
	case least >= greatest:
		return true, nil
	case s.Type.IsFloat():
		return false, fmt.Errorf("%w: a mask or labels are needed, and these are many computed values or floats; make a mask first, as with otsu or threshold", graph.ErrShape)
	case isNegative:
		return false, fmt.Errorf("%w: a mask or labels are needed, and some of these values are negative; make a mask first, as with otsu or threshold", graph.ErrShape)
	}
	return false, nil
}
