package userkernel

import (
	"reflect"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
)

// A stage is one of the kernels that each step launches.
type stage struct {
	cl.KernelInfo
	Uses []int // for each of its parameters, the index among those of all the kernels
}

// add appends a kernel to the step. b.Kernel stands for all of them: it has each buffer
// once, and each value once for every type in which a kernel takes it.
func (b *built) add(kernel cl.KernelInfo, elements []element) error {
	all, next := &b.Kernel, stage{KernelInfo: kernel}
	for i, p := range kernel.Params {
		at, err := b.share(p, elements[i], kernel.Name)
		if err != nil {
			return err
		}
		next.Uses = append(next.Uses, at)
	}
	if required := kernel.RequiredGroup; required[0] != 0 {
		if all.RequiredGroup[0] != 0 && all.RequiredGroup != required {
			return callError("%s and %s require different work-groups, and a step has one size for all", all.Name, kernel.Name)
		}
		all.RequiredGroup = required
	}
	if b.Stages == nil || kernel.MaxGroupSize < all.MaxGroupSize {
		all.MaxGroupSize, all.GroupMultiple = kernel.MaxGroupSize, kernel.GroupMultiple
	}
	all.LocalMemory, all.PrivateMemory = max(all.LocalMemory, kernel.LocalMemory), max(all.PrivateMemory, kernel.PrivateMemory)
	all.Name, b.Stages = strings.TrimPrefix(all.Name+","+kernel.Name, ","), append(b.Stages, next)
	return nil
}

// share returns the index of a parameter among all, to which it is added if it is new.
func (b *built) share(p cl.Param, e element, kernel string) (int, error) {
	for i, known := range b.Kernel.Params {
		have := &b.Elements[i]
		switch {
		case known.Name != p.Name:
		case !hasMemory(known) && known == p:
			return i, nil
		case !hasMemory(known) && known.Space == p.Space:
		case hasMemory(known) && hasMemory(p) && have.isLaidOutAs(e):
			have.Image.Classes = append(have.Image.Classes, e.Image.Classes...)
			if p.Space == cl.GlobalSpace { // which gets guard bands
				b.Kernel.Params[i].Space = p.Space
			}
			return i, nil
		default:
			return 0, callError("the kernels of a step share arguments by name, but %s has %v and %s has %v", b.Kernel.Name, known, kernel, p)
		}
	}
	b.Kernel.Params, b.Elements = append(b.Kernel.Params, p), append(b.Elements, e)
	return len(b.Elements) - 1, nil
}

// isLaidOutAs reports whether the same memory suits both. A float* and a float4* agree.
func (e element) isLaidOutAs(other element) bool {
	return e.Scalar == other.Scalar && e.Stored-e.Lanes == other.Stored-other.Lanes &&
		e.Opaque == other.Opaque && reflect.DeepEqual(e.Struct, other.Struct) && e.Image.Type == other.Image.Type
}

// signatures returns the declaration of each kernel, once.
func (b *built) signatures() (all []string) {
	for _, s := range b.Stages {
		if !slices.Contains(all, s.String()) {
			all = append(all, s.String())
		}
	}
	return all
}
