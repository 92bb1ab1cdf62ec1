package jpeg

import (
	"bytes"
	"slices"
)

// samples holds a line of each component.
type samples [maxComponents][]byte

// A painter turns rows of units into pixels. Each core has its own.
type painter struct {
	*decoder
	blocks    []block
	planes    samples // the samples of a row of units
	stretched samples // a line of them, with one for each pixel
	seamed    bool    // whether a row's outer pixels need samples of the next row
}

// stride is the length of a line in a component's plane. It has a spare sample
// on the left, and on the right enough to be read in whole words.
func (c *component) stride() int { return 8*c.blocksAcross + 8 }

func newPainter(d *decoder) *painter {
	p := &painter{decoder: d, blocks: make([]block, d.blocksPerRow)}
	for i, c := range d.components {
		if d.factor > 1 {
			p.planes[i] = make([]byte, d.unitsAcross*d.unitWidth/d.factor*d.unitHeight/d.factor)
			continue
		}
		p.planes[i] = make([]byte, c.stride()*8*c.down)
		p.stretched[i] = make([]byte, d.unitsAcross*d.unitWidth)
		p.seamed = p.seamed || c.interpolated() && c.stretchY == 2
	}
	return p
}

// paint turns the blocks into the pixels of a row of units, and empties them.
func (p *painter) paint(row int) {
	if p.factor > 1 {
		p.paintReduced(row)
		return
	}
	for i := range p.components {
		p.transform(i)
	}
	top, bottom := row*p.unitHeight, (row+1)*p.unitHeight-1
	for y := top; y <= bottom && y < p.dst.Height; y++ {
		if !p.seamed || (y != top || row == 0) && (y != bottom || row == p.unitsDown-1) {
			near, far := p.linesAt(y)
			p.paintLine(y, &near, &far)
		}
	}
	if p.seamed && row > 0 {
		p.sew(row, top, top-1)
	}
	if p.seamed && row < p.rows-1 {
		p.sew(row+1, bottom, bottom+1)
	}
}

// transform turns a component's blocks into its plane.
func (p *painter) transform(index int) {
	c, plane := &p.components[index], p.planes[index]
	stride := c.stride()
	for line := range c.down {
		blocks := p.blocks[c.firstBlock+line*c.blocksAcross:][:c.blocksAcross]
		for x := range blocks {
			inverseDCT(plane[8*line*stride+8*x+1:], stride, &blocks[x], p.steps[index])
			blocks[x].nonzero = 0
		}
	}
	for line := range slices.Chunk(plane, stride) {
		line[0], line[1+c.width] = line[1], line[c.width]
	}
}

// linesAt returns the line of samples that pixel row y lies in, and the next
// nearest that the row of units has.
func (p *painter) linesAt(y int) (near, far samples) {
	for i := range p.components {
		c := &p.components[i]
		top, stride := y/p.unitHeight*8*c.down, c.stride()
		line := y/c.stretchY - top
		other := line
		if c.stretchY == 2 {
			other = min(max(line+2*(y%2)-1, 0), 8*c.down-1, c.height-1-top)
		}
		near[i], far[i] = p.planes[i][line*stride:][:stride], p.planes[i][other*stride:][:stride]
	}
	return near, far
}

// sew paints pixel row y and the one across a seam, once both rows of units have
// their samples. The first to come leaves a copy of its edge, so neither waits.
func (p *painter) sew(seam, y, across int) {
	edge, _ := p.linesAt(y)
	other := p.seams[seam].Load()
	if other == nil {
		var left samples
		for i, line := range edge {
			left[i] = bytes.Clone(line)
		}
		if other = p.seams[seam].Swap(&left); other == nil {
			return
		}
	}
	p.seams[seam].Store(nil)
	p.paintLine(y, &edge, other)
	p.paintLine(across, other, &edge)
}

func (p *painter) paintLine(y int, near, far *samples) {
	if y >= p.dst.Height {
		return
	}
	var lines samples
	for i := range p.components {
		lines[i] = p.components[i].stretch(p.stretched[i], near[i], far[i], y)[:p.dst.Width]
	}
	p.convert(p.dst.Pix[y*p.dst.RowBytes():][:p.dst.RowBytes()], lines)
}
