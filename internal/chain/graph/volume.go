package graph

import "slices"

// This file has what a volume needs besides the stages that work within its slices.

// Everywhere is the [Node.Reach] of a node in which any slice can depend on any other.
const Everywhere = -1

// AlongZ returns the node that applies a window op, whose RadiusX is 0, along z in place
// of down the columns. It treats all channels alike, alpha too. The op must be a weighted sum.
func (n *Node) AlongZ(op *Op) *Node {
	deep := op.alongZ()
	out := n.Alone(Kernel{Name: "along z", Params: op}, func(in ...Image) Image { return in[0].MapAll(deep) })
	out.Reach = op.RadiusY
	return out
}

func (op Op) alongZ() *Op {
	if op.Deep = true; op.Rounding.Spread != nil {
		op.Rounding.Spread = op.Rounding.Spread.alongZ()
	}
	return &op
}

// InEverySlice returns a picture as a volume with the slices of another. It returns n itself
// unless it is a picture and the other a volume.
func (n *Node) InEverySlice(of *Node) *Node {
	if n.IsVolume() || !of.IsVolume() {
		return n
	}
	repeat := &Op{Deep: true, Rounding: Rounding{Exact: true}, Whole: func(env Env, in ...Field) (Field, error) {
		out := env.NewField(in[0].Width, in[0].Height*of.Slices)
		out.Height = in[0].Height
		for slice := range slices.Chunk(out.Pix, len(in[0].Pix)) {
			copy(slice, in[0].Pix)
		}
		return out, nil
	}}
	out := n.Alone(Kernel{Name: "repeat", Params: struct{}{}, AsStored: true}, func(in ...Image) Image { return in[0].MapAll(repeat) }).As(Moves)
	out.Slices, out.Spacing, out.Copies, out.Label = of.Slices, of.Spacing, true, "repeat"
	return out
}

// TotalReach returns how many slices of the input, on each side, one slice of n depends on.
// It is [Everywhere] too if a second picture is a volume.
func (n *Node) TotalReach() int {
	reach := map[*Node]int{}
	for _, node := range n.Nodes() {
		if !node.IsVolume() || node.Fixed != nil {
			continue
		}
		if node.Reach == Everywhere || node.Picture != nil {
			return Everywhere
		}
		for _, in := range node.In {
			reach[node] = max(reach[node], reach[in]+node.Reach)
		}
	}
	return reach[n]
}
