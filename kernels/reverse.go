package kernels

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var reverseProgram = programOf("vectors.cl", "reverse.cl")

var (
	reverseOp = schedule.Register(schedule.Operation{
		Name: "reverse", Help: "reversal of chunks", Turn: 12, Weight: 1, Kernels: []string{"kernels/reverse.cl", "kernels/vectors.cl"},
	})

	reverseGroup = reverseOp.Declare(schedule.Setting{Name: "reverse.group", Help: "GPU: work-items in a group",
		Default: 128, Min: 1, GPU: []int{256, 64}})
	reversePackets = reverseOp.Declare(schedule.Setting{Name: "reverse.packets", Help: "GPU: 16-byte packets that a work-item moves",
		Default: 2, Max: 16, GPU: []int{4, 1, 8}})
	reverseStream = reverseOp.Declare(schedule.Setting{Name: "reverse.stream_bytes", Help: "CPU: the size of a result from which writes bypass the cache, for runs of a multiple of 16 elements",
		Default: 16 << 20, CPU: []int{1 << 22, 1 << 26, 1 << 30}})
	reverseBlock = reverseOp.Declare(schedule.Setting{Name: "reverse.block", Help: "CPU: elements for a work-item",
		Default: 1 << 14, Min: 16, Max: 1 << 30, PowerOfTwo: true, CPU: []int{1 << 16, 1 << 12}})
)

// Reverse cuts src into chunks of the given length and turns each one round, a
// short last one within itself. With chunks of 3:
//
//	1 2 3 4 5 6 7 8  →  3 2 1 6 5 4 8 7
//
// A chunk as long as the array, or longer, reverses all of it. Elements are moved
// bit for bit, on any device, whatever their type. It has all three variants.
func Reverse[T cl.Element](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], chunk int, options ...Option) (*cl.Event, error) {
	event, err := reverse(ctx, q, dst, src, chunk, 1, options)
	if err != nil {
		return nil, fmt.Errorf("reverse: %w", err)
	}
	return event, nil
}

// ReversePairs is [Reverse], and also exchanges the first chunk with the second,
// the third with the fourth, and so on. Only whole chunks are exchanged: one with
// no whole partner is turned round in its place. With chunks of 2:
//
//	1 2 3 4 5 6 7  →  4 3 2 1 6 5 7
func ReversePairs[T cl.Element](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], chunk int, options ...Option) (*cl.Event, error) {
	event, err := reverse(ctx, q, dst, src, chunk, 2, options)
	if err != nil {
		return nil, fmt.Errorf("reverse: %w", err)
	}
	return event, nil
}

// reverse turns round `together` whole chunks as one, and those left over singly.
func reverse[T cl.Element](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], chunk, together int, options []Option) (*cl.Event, error) {
	n := src.Len()
	if err := checkVector(q, "src", src, n); err != nil {
		return nil, err
	}
	if err := checkVector(q, "dst", dst, n); err != nil {
		return nil, err
	}
	if err := checkApart(dst, false, src); err != nil {
		return nil, err
	}
	if chunk < 1 {
		return nil, fmt.Errorf("%w: a chunk of %d elements: the least is 1", cl.ErrArgument, chunk)
	}
	c, err := newCall(ctx, q, options, Tuned, Naive, Local)
	if err != nil {
		return nil, err
	}
	chunk = min(chunk, n)
	length := chunk * together
	if n == 0 || length == 1 && c.variant == Tuned {
		return cl.Copy(q, dst, src)
	}

	r := reversal{call: c, length: length, body: n - n%length, split: n - n%chunk, n: n, size: dtype.SizeOf[T]()}
	if r.dst, err = asBits(dst); err != nil {
		return nil, err
	}
	defer r.dst.Close()
	if r.src, err = asBits(src); err != nil {
		return nil, err
	}
	defer r.src.Close()
	switch {
	case c.variant == Naive:
		return c.run(ctx, 256, 1, r.naive)
	case c.variant == Local:
		return c.run(ctx, 256, 1, r.local)
	case c.forCPU:
		return c.run(ctx, 1, 1, r.blocks)
	default:
		return c.run(ctx, c.Get(reverseGroup), 1, r.tiles)
	}
}

// reversal plans one call. reverse.cl explains the layout and each kernel.
type reversal struct {
	call
	length, body, split, n int
	size                   int // of an element, in bytes
	dst, src               cl.Memory
}

// plan holds what the kernels have in common. A work-group owns so many elements.
func (r reversal) plan(kernel, macro string, owned int, defines ...launch.Define) launch.Call {
	return reverseProgram.With(append(defines, launch.Int(macro, 1), launch.Text("ELEMENT", bitsType[r.size]))...).
		Call(kernel, arith.CeilDiv(r.n, owned), r.dst, r.src, r.length, math.MaxUint64/uint64(r.length), r.body, r.split, r.n).
		Cut(launch.Each(r.n, 32, 4*r.size))
}

func (r reversal) naive(g launch.Group, _ int) launch.Call {
	return r.plan("reverse_naive", "NAIVE", g.Size())
}

func (r reversal) local(g launch.Group, _ int) launch.Call {
	return r.plan("reverse_local", "LOCAL", g.Size(), launch.Int("GROUP_SIZE", g.Size()))
}

func (r reversal) blocks(g launch.Group, _ int) launch.Call {
	block := r.Get(reverseBlock)
	p := r.plan("reverse_blocks", "BLOCKS", block*g.Size())
	p.Args = append(p.Args, block, arith.OneIf(r.n*r.size >= r.Get(reverseStream)))
	return p
}

func (r reversal) tiles(g launch.Group, localMemory int) launch.Call {
	// A tile leaves 8 slots spare, one line of a GPU's cache, and has fewer than
	// 2¹⁶ elements, which the kernel's division needs.
	const spare = 8
	room := min(localMemory, 1<<16) / 16 / g.Size()
	if room == 0 {
		return r.local(g, localMemory)
	}
	packets := max(min(r.Get(reversePackets), room), arith.CeilDiv(2*spare, g.Size()))
	tile := packets*g.Size() - spare
	p := r.plan("reverse_tiles", "TILES", tile*16/r.size,
		launch.Int("GROUP_SIZE", g.Size()), launch.Int("ITEM_PACKETS", packets), launch.Int("TILE_PACKETS", tile))
	p.Args = append(p.Args, uint32(1<<32/uint64(r.length)+1))
	return p
}
