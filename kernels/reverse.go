package kernels

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var reverseSource = sourceOf("vectors.cl", "reverse.cl")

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
	info := q.Device().Info()
	c, err := mapConfigure(ctx, info, options, Tuned, Naive, Local)
	if err != nil {
		return nil, err
	}
	chunk = min(chunk, n)
	length := chunk * together
	if n == 0 || length == 1 && c.variant == Tuned {
		return cl.Copy(q, dst, src)
	}

	r := reversal{length: length, body: n - n%length, split: n - n%chunk, n: n, size: dtype.SizeOf[T](), settings: schedule.For(ctx, q.Device())}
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
		return launch(ctx, q, reverseSource, c, group{256, 1}, r.naive)
	case c.variant == Local:
		return launch(ctx, q, reverseSource, c, group{256, 1}, r.local)
	case r.settings.Kind(info.Kind == cl.CPU) == schedule.CPU:
		return launch(ctx, q, reverseSource, c, group{1, 1}, r.blocks)
	default:
		return launch(ctx, q, reverseSource, c, group{max(r.settings.Int("reverse.group", 128), 1), 1}, r.tiles)
	}
}

// reversal plans one call. reverse.cl explains the layout and each kernel.
type reversal struct {
	length, body, split, n int
	size                   int // of an element, in bytes
	dst, src               cl.Memory
	settings               schedule.Settings
}

// plan holds what the kernels have in common. A work-group owns so many elements.
func (r reversal) plan(kernel, macro string, owned int, defines ...cl.BuildOption) plan {
	return plan{
		kernel:  kernel,
		defines: append(defines, cl.WithFileName("reverse.cl"), define(macro, 1), cl.WithDefine("ELEMENT", bitsType[r.size])),
		groups:  arith.CeilDiv(r.n, owned),
		args:    []any{r.dst, r.src, r.length, math.MaxUint64 / uint64(r.length), r.body, r.split, r.n},
	}
}

func (r reversal) naive(g group, _ int) plan { return r.plan("reverse_naive", "NAIVE", g.size()) }

func (r reversal) local(g group, _ int) plan {
	return r.plan("reverse_local", "LOCAL", g.size(), define("GROUP_SIZE", g.size()))
}

func (r reversal) blocks(g group, _ int) plan {
	block := powerOfTwo(r.settings.Int("reverse.block", 1<<14), 16, 1<<30)
	p := r.plan("reverse_blocks", "BLOCKS", block*g.size())
	p.args = append(p.args, block, arith.OneIf(mapStreams(r.settings, "reverse.stream_bytes", r.n*r.size)))
	return p
}

func (r reversal) tiles(g group, localMemory int) plan {
	// A tile leaves 8 slots spare, one line of a GPU's cache, and has fewer than
	// 2¹⁶ elements, which the kernel's division needs.
	const spare = 8
	room := min(localMemory, 1<<16) / 16 / g.size()
	if room == 0 {
		return r.local(g, localMemory)
	}
	packets := max(min(r.settings.Int("reverse.packets", 2), room, 16), arith.CeilDiv(2*spare, g.size()))
	tile := packets*g.size() - spare
	p := r.plan("reverse_tiles", "TILES", tile*16/r.size,
		define("GROUP_SIZE", g.size()), define("ITEM_PACKETS", packets), define("TILE_PACKETS", tile))
	p.args = append(p.args, uint32(1<<32/uint64(r.length)+1))
	return p
}
