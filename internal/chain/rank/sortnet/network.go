// Package sortnet builds the fixed sequences of minima and maxima that find a
// rank filter's results with no branch, and writes them as OpenCL C.
//
// A [Network] sorts or merges short lists. A [Plan] strings networks together
// so that windows which lie above one another share their work.
package sortnet

import "slices"

// A Gate takes the smaller or the larger of two earlier values.
type Gate struct {
	A, B   int
	Larger bool
}

// A Network computes a sorted list. Its values are numbered: first the inputs,
// then the result of each gate.
type Network struct {
	Inputs  int
	Gates   []Gate
	Outputs []int
}

// Sort returns a network for the values at places from…to-1 in the sorted
// order of n inputs.
func Sort(n, from, to int) *Network {
	// The least value comes straight out of each merge, and the greatest does not. So
	// a maximum is a minimum with every gate turned round.
	if from == n-1 && from > 0 {
		net := Sort(n, 0, 1)
		for i := range net.Gates {
			net.Gates[i].Larger = true
		}
		return net
	}
	net := &Network{Inputs: n}
	net.Outputs = net.sort(span(0, n))[from:to]
	return net.pruned()
}

// Merge returns a network for the values at places from…to-1 in the sorted
// order of two sorted lists: the first m inputs, and the n after them.
func Merge(m, n, from, to int) *Network {
	a, b := span(0, m), span(m, m+n)
	if to-from == 1 {
		net := &Network{Inputs: m + n}
		net.Outputs = []int{net.pick(a, b, from)}
		return net
	}
	// The merge is not symmetric, so how much of it can be pruned depends on
	// which list comes first and on the end it starts from. Try all four ways.
	var ways []*Network
	for _, lists := range [][2][]int{{a, b}, {b, a}} {
		up, down := &Network{Inputs: m + n}, &Network{Inputs: m + n}
		up.Outputs = up.merge(lists[0], lists[1], false)[from:to]
		down.Outputs = reversed(down.merge(reversed(lists[0]), reversed(lists[1]), true))[from:to]
		ways = append(ways, up.pruned(), down.pruned())
	}
	return slices.MinFunc(ways, func(x, y *Network) int { return len(x.Gates) - len(y.Gates) })
}

func (net *Network) gate(a, b int, larger bool) int {
	net.Gates = append(net.Gates, Gate{a, b, larger})
	return net.Inputs + len(net.Gates) - 1
}

func (net *Network) sort(values []int) []int {
	if len(values) == 1 {
		return values
	}
	half := len(values) / 2
	return net.merge(net.sort(values[:half]), net.sort(values[half:]), false)
}

// merge is Batcher's odd-even merge, for lists of any lengths. With the values
// at even places merged, and those at odd places too, the two results
// interleave in order but for one exchange between neighbours.
func (net *Network) merge(a, b []int, descending bool) []int {
	exchange := func(x, y int) []int {
		low, high := net.gate(x, y, false), net.gate(x, y, true)
		if descending {
			return []int{high, low}
		}
		return []int{low, high}
	}
	switch {
	case len(a) == 0 || len(b) == 0:
		return slices.Concat(a, b)
	case len(a) == 1 && len(b) == 1:
		return exchange(a[0], b[0])
	}
	even := net.merge(everyOther(a, 0), everyOther(b, 0), descending)
	odd := net.merge(everyOther(a, 1), everyOther(b, 1), descending)
	out := []int{even[0]}
	for even = even[1:]; len(even) > 0 && len(odd) > 0; even, odd = even[1:], odd[1:] {
		out = append(out, exchange(odd[0], even[0])...)
	}
	return slices.Concat(out, even, odd)
}

// pick finds the one value at a place in the merged order. However place+1
// values are taken from the fronts of the two lists, the largest of them is at
// least that value, and for the right split it is that value.
func (net *Network) pick(a, b []int, place int) int {
	best := -1
	for fromA := max(0, place+1-len(b)); fromA <= min(len(a), place+1); fromA++ {
		var largest int
		switch fromB := place + 1 - fromA; {
		case fromA == 0:
			largest = b[fromB-1]
		case fromB == 0:
			largest = a[fromA-1]
		default:
			largest = net.gate(a[fromA-1], b[fromB-1], true)
		}
		if best >= 0 {
			largest = net.gate(best, largest, false)
		}
		best = largest
	}
	return best
}

// pruned returns the network without the gates that no output depends on.
func (net *Network) pruned() *Network {
	needed := make([]bool, net.Inputs+len(net.Gates))
	for _, value := range net.Outputs {
		needed[value] = true
	}
	for i, g := range slices.Backward(net.Gates) {
		if needed[net.Inputs+i] {
			needed[g.A], needed[g.B] = true, true
		}
	}
	out, renamed := &Network{Inputs: net.Inputs}, span(0, len(needed))
	for i, g := range net.Gates {
		if needed[net.Inputs+i] {
			renamed[net.Inputs+i] = out.gate(renamed[g.A], renamed[g.B], g.Larger)
		}
	}
	for _, value := range net.Outputs {
		out.Outputs = append(out.Outputs, renamed[value])
	}
	return out
}

func span(from, to int) []int {
	out := make([]int, to-from)
	for i := range out {
		out[i] = from + i
	}
	return out
}

func everyOther(values []int, first int) (out []int) {
	for i := first; i < len(values); i += 2 {
		out = append(out, values[i])
	}
	return out
}

func reversed(values []int) []int {
	out := slices.Clone(values)
	slices.Reverse(out)
	return out
}
