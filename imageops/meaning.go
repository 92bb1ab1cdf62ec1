package imageops

import (
	"errors"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// NoData names the stored value that marks a cell without data, such as a gap in a
// height map. Such cells take no part in a stage, and stay without data. In a float
// image that has one, NaN marks them too. The zero NoData names none.
type NoData struct {
	bits uint64 // NaN would keep a Shape from being equal to itself
	set  bool
}

// NoDataValue returns the NoData that names v.
func NoDataValue(v float64) NoData {
	if math.IsNaN(v) {
		v = math.NaN()
	}
	return NoData{math.Float64bits(v), true}
}

// Value returns the stored value, and whether there is one.
func (n NoData) Value() (v float64, ok bool) { return math.Float64frombits(n.bits), n.set }

// Units says what float samples mean beside 8- or 16-bit ones. The zero Units leaves
// that to be told from the values.
type Units int

// The units.
const (
	Fraction Units = iota + 1 // 1 is the other picture's highest level
	Counts                    // 1 is one of its stored levels
)

// String returns "fraction", "counts", or "auto" for the zero Units.
func (u Units) String() string {
	if u < 0 || u > Counts {
		return fmt.Sprintf("Units(%d)", int(u))
	}
	return unitsNames[u]
}

var unitsNames = []string{0: "auto", Fraction: "fraction", Counts: "counts"}

// Errors to test for with [errors.Is].
var (
	// ErrUnits means that floats stand beside an 8- or 16-bit picture, and their values do
	// not tell whether they are fractions or counts.
	ErrUnits = errors.New("unknown units")
	// ErrRange means that a result would be lost: the output's depth would flatten the
	// data, or a level lies so far outside the samples' range that the output would be blank.
	ErrRange = graph.ErrRange
)
