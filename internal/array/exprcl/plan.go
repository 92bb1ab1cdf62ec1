package exprcl

import (
	"math/bits"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	operation = schedule.Register(schedule.Operation{
		Name: "nd", Help: "the fused kernels of package nd", Kernels: []string{"internal/array/exprcl/*.cl"},
	})

	groupSetting = operation.Declare(schedule.Setting{Name: "nd.group", Help: "GPU: work-items in a group",
		Default: 256, Min: 1, Max: 1024, PowerOfTwo: true})
	groupsSetting = operation.Declare(schedule.Setting{Name: "nd.groups", Help: "GPU: the work-groups for each compute unit that a reduction is spread over",
		Default: 16, Min: 1, Max: 1 << 12})
	vectorsSetting = operation.Declare(schedule.Setting{Name: "nd.vectors", Help: "GPU: vectors of each input that a work-item of a reduction loads at once",
		Default: 4, Min: 1, Max: mostSteps, PowerOfTwo: true})
	columnsSetting = operation.Declare(schedule.Setting{Name: "nd.columns", Help: "GPU: the fewest vectors side by side in a group that reduces columns",
		Default: 32, Min: 1, Max: 1024, PowerOfTwo: true})
	residentSetting = operation.Declare(schedule.Setting{Name: "nd.resident", Help: "GPU: the most registers of a work-item that keep a row which is used again",
		Default: 32, Max: 128})
	longRowSetting = operation.Declare(schedule.Setting{Name: "nd.row_group", Help: "GPU: work-items in a group that walks a longer row several times",
		Default: 1024, Min: 1, Max: 1024, PowerOfTwo: true})
	stretchSetting = operation.Declare(schedule.Setting{Name: "nd.stretch", Help: "CPU: vectors for a work-item",
		Default: 1 << 12, Min: 8, Max: 1 << 16, PowerOfTwo: true})
	streamSetting = operation.Declare(schedule.Setting{Name: "nd.stream", Help: "CPU: the elements of a result from which writes bypass the cache",
		Default: 1 << 22, Max: 1 << 30})
)

const (
	mostSteps   = 16  // in a batch: more would cost a sum its accuracy
	mostBatches = 256 // for a work-item of a GPU, which bounds a group's time
	abreast     = 64  // the units that a work-item of a CPU takes down columns: 4 KB of floats
)

// A form is all that shapes a program, beside the kernel's steps. vectors.cl explains the terms.
type form struct {
	lanes, laneAxis int
	steps           int // in a batch
	group           int
	abreast         int
	resident        bool
	stream          bool // stores bypass the cache
	wide            bool // indices need 64 bits
}

// A plan is a kernel laid out on a device.
type plan struct {
	*expr.Kernel
	form
	passes, reduces int // reduces counts the passes that gather reductions
	units, turns    int
	part, parts     int // the turns in a part, and how many parts there are
	team            int // GPU: the work-items that share a unit
	stretch         int // the units of a work-group
}

func (p *plan) onCPU() bool  { return p.lanes == 16 }
func (p *plan) byRows() bool { return p.laneAxis >= p.Kept }

func newPlan(k *expr.Kernel, info cl.Info, settings schedule.Settings, limits launch.Limits) *plan {
	p := &plan{Kernel: k, form: form{lanes: 4, laneAxis: k.Kept - 1, steps: 1, group: 1, abreast: 1}, passes: k.Passes(), team: 1}
	if settings.Kind(info.Kind == cl.CPU) == schedule.CPU {
		p.lanes = 16
	}
	for _, s := range k.Steps {
		p.reduces = max(p.reduces, s.Pass)
	}
	if p.passes > 1 || k.AlongRows(p.lanes) {
		p.laneAxis = len(k.Shape) - 1
	}
	if axis := p.laneAxis; p.reduces == 0 && axis > 0 && k.Shape[axis] < p.lanes/2 && k.Shape[axis-1] >= p.lanes {
		p.laneAxis-- // gathering from many short rows beats leaving most lanes idle
	}
	side := k.Shape[p.laneAxis]
	if p.units, p.turns = k.Sides(); p.byRows() {
		p.turns = p.turns / side * arith.CeilDiv(side, p.lanes)
	} else {
		p.units = p.units / side * arith.CeilDiv(side, p.lanes)
	}
	p.wide = needsLongs(k)
	if p.part = p.turns; p.onCPU() {
		p.planCPU(settings)
	} else {
		p.planGPU(info, settings, limits)
	}
	p.parts = arith.CeilDiv(p.turns, p.part)
	return p
}

// needsLongs leaves room for a count to pass its end by a batch.
func needsLongs(k *expr.Kernel) bool {
	kept, reduced := k.Sides()
	most := max(kept, reduced)
	for _, a := range k.Accesses {
		last := a.Offset
		for axis, stride := range a.Strides {
			last += max(stride*(k.Shape[axis]-1), 0)
		}
		most = max(most, last)
	}
	return most >= 1<<30
}

func (p *plan) planCPU(settings schedule.Settings) {
	work := settings.Get(stretchSetting)
	p.stream = len(p.Stores) > 0 && p.passes == 1 && expr.Count(p.Shape) >= settings.Get(streamSetting)
	if p.reduces > 0 {
		p.steps = mostSteps
	}
	switch {
	case p.reduces == 0 || p.passes > 1:
	case !p.byRows():
		p.abreast = abreast
		p.part = min(p.turns, max(work/8, work/min(p.units, abreast)))
	case p.units < 256:
		p.part = min(p.turns, work)
	default:
		p.part = min(p.turns, 16*work)
	}
	p.stretch = arith.RoundUp(max(work/p.part, 1), p.abreast)
}

func (p *plan) planGPU(info cl.Info, settings schedule.Settings, limits launch.Limits) {
	most := min(limits.Width(), limits.LocalMemory/max(p.totalsSize(), 1))
	p.group = arith.PowerOfTwo(most, 1, settings.Get(groupSetting))
	if p.stretch = p.group; p.reduces == 0 {
		p.resident = true // there is one batch
		return
	}
	words := max(p.wordsInStep(), p.lanes)
	p.steps = arith.PowerOfTwo(64/words, 1, settings.Get(vectorsSetting))
	if steps := max(p.steps, atLeast(arith.CeilDiv(p.turns, p.group))); p.passes > 1 && steps <= mostSteps && steps*words <= settings.Get(residentSetting) {
		p.steps, p.resident = steps, true
	} else if p.passes > 1 { // the fewer rows are under way, the likelier a later pass finds its own in the cache
		p.group = arith.PowerOfTwo(most, 1, settings.Get(longRowSetting))
	}
	p.team = p.teamFor(arith.CeilDiv(p.turns, p.steps), settings)
	if p.stretch = p.group / p.team; p.passes > 1 {
		return
	}
	// A part has at least four batches, or the second launch would cost more than it saves.
	batch := p.team * p.steps
	parts := arith.CeilDiv(max(info.ComputeUnits, 1)*settings.Get(groupsSetting), arith.CeilDiv(p.units, p.stretch))
	p.part = min(max(arith.CeilDiv(p.turns, parts*batch), 4), mostBatches) * batch
}

// teamFor returns the size of a team that has so many pieces of work to share.
func (p *plan) teamFor(pieces int, settings schedule.Settings) int {
	most := p.group
	if !p.byRows() {
		most = max(most/min(settings.Get(columnsSetting), atLeast(p.units)), 1)
	}
	return min(atLeast(pieces), most)
}

// atLeast returns the least power of two that is not below n.
func atLeast(n int) int { return 1 << bits.Len(uint(n-1)) }

// wordsInStep returns the registers that hold one step of a batch's inputs.
func (p *plan) wordsInStep() (words int) {
	for _, s := range p.Steps {
		if s.Op != expr.Load {
			continue
		}
		for _, stride := range p.Accesses[s.Access].Strides[p.Kept:] {
			if stride != 0 {
				words += p.lanes * arith.CeilDiv(s.Type.Size(), 4)
				break
			}
		}
	}
	return words
}

// totalsSize returns at least the bytes of the struct `totals`.
func (p *plan) totalsSize() (bytes int) {
	for _, s := range p.Steps {
		if !s.Op.Reduces() {
			continue
		}
		size := max(p.Steps[s.Args[0]].Type.Size(), 4)
		if p.wide {
			size = 8
		}
		bytes += arith.RoundUp(reductions[s.Op].fields*size, 8) * p.lanes
	}
	return bytes
}

// isAligned reports whether every contiguous vector starts at a multiple of its length.
func (p *plan) isAligned() bool {
	aligned := true
	p.eachAccess(func(a expr.Access, _ int) {
		if a.Memory < 0 || a.Strides[p.laneAxis] != 1 {
			return
		}
		aligned = aligned && a.Offset%p.lanes == 0
		for axis, stride := range a.Strides {
			aligned = aligned && (axis == p.laneAxis || stride%p.lanes == 0)
		}
	})
	return aligned
}

// eachAccess visits the accesses that the program spells out. It finds the places of
// reductions' results by itself.
func (p *plan) eachAccess(visit func(a expr.Access, number int)) {
	for _, s := range p.Steps {
		if s.Op == expr.Load || s.Op == expr.Index || s.Op == expr.Generate {
			visit(p.Accesses[s.Access], s.Access)
		}
	}
	for _, s := range p.Stores {
		visit(p.Accesses[s.Access], s.Access)
	}
}

func (p *plan) cost() launch.Cost {
	ops, bytes := 4, 0
	for _, s := range p.Steps {
		each := 2
		switch {
		case s.Op == expr.Generate:
			each = s.Generator.Ops
		case s.Op == expr.Pow && s.Checked:
			each = 1000
		case s.Op.IsCostly() || s.Op == expr.Div && !s.Type.IsFloat():
			each = 60
		case s.Op.Reduces():
			each = 12
		case s.Op == expr.Load:
			bytes += min(max(p.Accesses[s.Access].Strides[p.laneAxis], -p.Accesses[s.Access].Strides[p.laneAxis])*s.Type.Size(), launch.Line)
		}
		if s.Type == dtype.Float64 {
			each *= launch.Float64Ops
		}
		ops += each
	}
	for _, s := range p.Stores {
		bytes += p.Steps[s.Step].Type.Size()
	}
	return launch.Each(p.units, ops*p.passes, bytes).Times(p.turns * p.lanes)
}
