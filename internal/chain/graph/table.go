package graph

import "slices"

// Measure returns the table of so many planes that kernel measures on n.
func (n *Node) Measure(kernel Kernel, count int, planes func(in ...Image) Image) *Node {
	table := n.Alone(kernel, planes)
	table.Kind, table.Channels, table.Alpha, table.Reach = Table, count, false, Everywhere
	return table
}

// Tables returns the shared tables behind n that depend on the chain's input, each
// after those that it needs. Their order is the same for any shape of input.
func (n *Node) Tables() []*Node {
	var tables []*Node
	varies := map[*Node]bool{}
	for _, node := range n.Nodes() {
		isInput := len(node.In) == 0 && node.Picture == nil
		varies[node] = isInput || slices.ContainsFunc(node.In, func(in *Node) bool { return varies[in] })
		if node.Kind == Table && varies[node] && !node.Unshared {
			tables = append(tables, node)
		}
	}
	return tables
}

// Fix gives a table its numbers, so that it measures nothing.
func (n *Node) Fix(numbers []float32) {
	var planes Image
	for part := range slices.Chunk(numbers, len(numbers)/n.Channels) {
		constant := &Op{Local: true, Rounding: Rounding{Exact: true}, Whole: func(env Env, _ ...Field) (Field, error) {
			f := env.NewField(len(part), 1)
			copy(f.Pix, part)
			return f, nil
		}}
		planes.Colour = append(planes.Colour, constant.Of())
	}
	n.Fixed, n.Reach, n.Planes = numbers, 0, func(...Image) Image { return planes }
}
