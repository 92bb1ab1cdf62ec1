package jpegread

import (
	"context"
	"embed"
	"fmt"
	"io"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/devicecodec/jpegread", kernelFiles) }

// source serves every file.
var source = func() launch.Program {
	text := kerneltext.Dialect
	for _, file := range []string{"tokens.cl", "locate.cl", "transform.cl", "paint.cl"} {
		part, _ := kernelFiles.ReadFile(file) // embedded, so it is there
		text += fmt.Sprintf("#line 1 %q\n%s\n", file, part)
	}
	return launch.Program{Source: text, FewBuiltins: true}
}()

// A decoding is the work on one file. Its steps do nothing once one has failed.
type decoding struct {
	*jpeg.Baseline
	ctx      context.Context
	q        *cl.Queue
	settings schedule.Settings
	page     codec.Page
	upload   *upload

	program           *cl.Program
	group, blockGroup launch.Group
	file              *cl.Buffer[uint32]
	layout            [8]uint32
	faults            *cl.Buffer[uint32] // not 0 if the scan is irregular, and if a block's numbers are too large
	borrowed          []io.Closer
	err               error
}

// run queues the upload and all the kernels, and waits only to learn whether they met a fault.
func (d decoding) run(dst *cl.Buffer[byte], within launch.Limits) (done bool, err error) {
	const itemBytes, blockBytes = 16, 128 // of local memory
	d.group = launch.UpTo(min(d.settings.Get(groupItems), max(within.LocalMemory/itemBytes, 1)), 1).Within(within)
	d.blockGroup = launch.UpTo(min(d.settings.Get(groupBlocks), max(within.LocalMemory/blockBytes, 1)), 1).Within(within)
	d.program, d.err = source.With(launch.Int("GROUP", d.group.X), launch.Int("BLOCKS", d.blockGroup.X)).Build(d.ctx, d.q.Device())
	defer func() {
		for _, buffer := range d.borrowed {
			_ = buffer.Close()
		}
	}()

	words := dtype.Cast[uint32](d.upload.bytes)
	d.file, d.layout, d.faults = scratch[uint32](&d, len(words)), d.upload.layout(d.Baseline), scratch[uint32](&d, 2)
	if d.err == nil {
		_, d.err = d.file.WriteAsync(d.q, 0, words)
	}
	planes, shapes := d.transform(d.locate())
	d.paint(dst, planes, shapes)
	var faults [2]uint32
	if d.err == nil {
		d.err = d.faults.Download(d.ctx, d.q, faults[:])
	}
	return d.err == nil && faults == [2]uint32{}, d.err
}

func scratch[T cl.Element](d *decoding, n int) (buffer *cl.Buffer[T]) {
	if d.err != nil {
		return nil
	}
	if buffer, d.err = cl.Get[T](d.ctx, d.q.Device().Pool(), d.q, n); d.err == nil {
		d.borrowed = append(d.borrowed, buffer)
	}
	return buffer
}

func (d *decoding) launch(kernel string, g launch.Group, across, down int, cost launch.Cost, args ...any) {
	if d.err == nil {
		d.err = launch.CutUntimed(d.ctx, d.q, d.program, kernel, g, across, down, cost, args...)
	}
}

// opsPerByte is the cost of reading the tokens in a byte of a scan.
const opsPerByte = 100

// locate returns the position and the mean of each block.
func (d *decoding) locate() (blocks *cl.Buffer[uint32]) {
	groups := arith.CeilDiv(d.upload.pieces, d.group.X)
	items := groups * d.group.X
	onePass := launch.Each(4*d.upload.piecesAt, opsPerByte, 2)

	states, earlier := scratch[uint32](d, 2*items), scratch[uint32](d, 2*items)
	for round := range d.settings.Get(rounds) {
		states, earlier = earlier, states
		// At the worst, a piece is read again for each that comes before it in its group.
		d.launch("synchronise", d.group, groups, 1, onePass.Times(d.group.X/2+1), d.file, d.layout, states, earlier, d.faults, round)
	}
	sums, carries := scratch[uint32](d, 4*items), scratch[uint32](d, 4*groups)
	d.launch("tally", d.group, groups, 1, onePass, d.file, d.layout, sums, states)
	if d.err == nil {
		_, d.err = launch.Enqueue(d.ctx, d.q, d.program, "carry", d.group, 1, 1, carries, sums, groups)
	}
	blocks = scratch[uint32](d, 2*len(d.Members)*d.UnitsAcross*d.UnitsDown)
	d.launch("locate", d.group, groups, 1, onePass, d.file, d.layout, blocks, d.faults, states, sums, carries)
	return blocks
}

// transform returns the planes of samples, and paint.cl's description of each.
func (d *decoding) transform(blocks *cl.Buffer[uint32]) (planes *cl.Buffer[byte], shapes [3][8]int32) {
	size := 0
	for i := range d.Planes {
		p := &d.Planes[i]
		stride := d.UnitsAcross * p.Across * len(p.Columns)
		shapes[i] = [8]int32{
			int32(size), int32(stride), int32(p.Width), int32(p.Height), int32(p.StretchX), int32(p.StretchY), int32(arith.OneIf(p.Interpolated)),
		}
		size += stride * d.UnitsDown * p.Down * len(p.Rows)
	}
	planes = scratch[byte](d, size)
	for i := range d.Planes {
		p := &d.Planes[i]
		count, samples := d.UnitsAcross*p.Across*d.UnitsDown*p.Down, len(p.Columns)*len(p.Rows)
		inUnit := [4]uint32{uint32(p.Across), uint32(p.Down), uint32(p.FirstMember), uint32(d.UnitsAcross)}
		plane := [4]uint32{uint32(shapes[i][0]), uint32(count), uint32(len(p.Columns)), uint32(len(p.Rows))}
		d.launch("transform", d.blockGroup, arith.CeilDiv(count, d.blockGroup.X), 1, launch.Each(count, 2500+50*samples, launch.Line+samples),
			d.file, d.layout, planes, d.faults, blocks, i, d.upload.recipesAt[i], neededCoefficients(p), inUnit, plane)
	}
	return planes, shapes
}

func (d *decoding) paint(dst, planes *cl.Buffer[byte], shapes [3][8]int32) {
	const tile = 32
	stored := d.page.Shape
	mirrorX, mirrorY, transpose := d.page.Orientation.Moves()
	moves := arith.OneIf(mirrorX) | arith.OneIf(mirrorY)<<1 | arith.OneIf(transpose)<<2
	d.launch("paint", d.group, arith.CeilDiv(stored.Width, tile), arith.CeilDiv(stored.Height, tile), launch.Each(stored.NumBytes(), 60, 2),
		dst, planes, d.faults, shapes[0], shapes[1], shapes[2], [2]int32{int32(stored.Width), int32(stored.Height)},
		stored.Channels, arith.OneIf(d.YCbCr), moves)
}
