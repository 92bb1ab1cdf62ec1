package profile

import (
	"bytes"
	"fmt"
	"math"
	"sync"

	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A Press converts inks to sRGB, with the perceptual intent and black point compensation.
//
// A profile's own transform is too slow for every pixel. As in littleCMS, it is sampled
// on a grid, which is interpolated along cyan and by tetrahedra among the other inks.
type Press struct {
	grid [side * side * side * side][3]uint16
}

const (
	inks, side                 = 4, 17
	stepC, stepM, stepY, stepK = side * side * side, side * side, side, 1
	fractionBits               = 12
	wholeStep                  = 1 << fractionBits
)

// lastPress spares the pages of a stack and the files of a batch the sampling.
var lastPress struct {
	sync.Mutex
	profile []byte
	press   *Press
	err     error
}

// TakePress is for a CMYK picture, which decoding makes RGB. It takes a CMYK profile out of the
// metadata, and returns its press. Without a usable one it returns nil, and a warning if one is broken.
func TakePress(m *codec.Metadata) (_ *Press, warnings []string) {
	if space := Space(m.ICC); len(m.ICC) == 0 || space == RGB || space == Grey {
		return nil, nil
	}
	last := &lastPress
	last.Lock()
	defer last.Unlock()
	if !bytes.Equal(last.profile, m.ICC) {
		last.profile = m.ICC
		last.press, last.err = newPress(m.ICC)
	}
	if m.ICC = nil; last.err != nil {
		m.ProfileFault = last.err.Error()
		warnings = []string{fmt.Sprintf("the CMYK profile is broken (%v): the colours are converted without it, and are too vivid", last.err)}
	}
	return last.press, warnings
}

func newPress(profile []byte) (p *Press, err error) {
	err = withParsed(profile, inks, func(parsed *icc.Profile, _ bool) error {
		if Space(profile) != CMYK {
			return errUnreadable
		}
		transform, err := transformToSRGB(parsed, inks)
		if err == nil {
			p = samplePress(transform)
		}
		return err
	})
	return p, err
}

func samplePress(transform *icc.Pipeline) *Press {
	p := new(Press)
	in, out := make([]float64, inks), make([]float64, inks)
	for i := range p.grid {
		for ink, step := range [inks]int{stepC, stepM, stepY, stepK} {
			in[ink] = float64(i/step%side) / (side - 1)
		}
		transform.TransformGeneral(out, in)
		for c := range p.grid[i] {
			p.grid[i][c] = uint16(min(max(out[c], 0), 1)*math.MaxUint16 + 0.5)
		}
	}
	p.grid[0] = [3]uint16{math.MaxUint16, math.MaxUint16, math.MaxUint16} // paper is white, whatever the table's rounding
	return p
}

// Convert turns one pixel's four inks into its three colours.
func Convert[T uint8 | uint16](p *Press, colors, inks []T) {
	scale := math.MaxUint16 / uint32(^T(0))
	for i, level := range p.interpolate(uint32(inks[0])*scale, uint32(inks[1])*scale, uint32(inks[2])*scale, uint32(inks[3])*scale) {
		colors[i] = T((level + scale/2) / scale)
	}
}

// interpolate takes and returns 16 bits.
func (p *Press) interpolate(c, m, y, k uint32) (rgb [3]uint32) {
	cellC, partC := locate(c)
	cellM, partM := locate(m)
	cellY, partY := locate(y)
	cellK, partK := locate(k)
	// The tetrahedron's edges lead along the inks in the order of their fractions.
	a, b, d := partM<<16|stepM, partY<<16|stepY, partK<<16|stepK
	most, least := max(a, b, d), min(a, b, d)
	middle := a ^ b ^ d ^ most ^ least
	w0, w1, w2, w3 := wholeStep-most>>16, most>>16-middle>>16, middle>>16-least>>16, least>>16
	first := cellC*stepC + cellM*stepM + cellY*stepY + cellK*stepK
	for _, weight := range [2]uint32{wholeStep - partC, partC} {
		second := first + most&0xffff
		v0, v1, v2, v3 := &p.grid[first], &p.grid[second], &p.grid[second+middle&0xffff], &p.grid[first+stepM+stepY+stepK]
		for i := range rgb {
			rgb[i] += weight * ((w0*uint32(v0[i]) + w1*uint32(v1[i]) + w2*uint32(v2[i]) + w3*uint32(v3[i])) >> fractionBits)
		}
		first += stepC
	}
	return [3]uint32{rgb[0] >> fractionBits, rgb[1] >> fractionBits, rgb[2] >> fractionBits}
}

// locate returns the cell of the grid that an amount lies in, and how far along it.
func locate(ink uint32) (cell, part uint32) {
	place := ink + ink>>15 // 0…65536, which is side−1 whole steps
	cell = min(place>>fractionBits, side-2)
	return cell, place - cell<<fractionBits
}
