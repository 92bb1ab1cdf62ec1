package userkernel

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
)

// A driver may count a few bytes of local memory for a kernel that declares none.
const negligibleLocalMemory = 16

// limits are the device's. A driver's figure for the kernel can be too cautious,
// so a sweep leaves it to the launch to refuse a size.
func (c *call) limits() groupLimits {
	return groupLimits{c.Device.MaxGroupSize, c.Device.MaxGroupShape}
}

// requiredGroup returns the kernel's reqd_work_group_size, or nil.
func (c *call) requiredGroup() Sides {
	required := Sides(c.Kernel.RequiredGroup[:])
	if required[0] == 0 {
		return nil
	}
	for len(required) > len(c.global) && required[len(required)-1] == 1 {
		required = required[:len(required)-1]
	}
	return required
}

// settleGroup checks the work-group's size, or chooses one where the driver cannot be left to.
func (c *call) settleGroup() error {
	if c.group = c.job.Group; c.group == nil {
		c.group = c.Group
	}
	required := c.requiredGroup()
	switch {
	case c.group != nil:
		if err := c.checkGroup(required); err != nil {
			return err
		}
	case required != nil:
		if c.group = required; len(required) > len(c.global) || !required.divides(c.global) {
			return callError("%s requires work-groups of %v, which do not divide --global %v", c.Kernel.Name, required, c.global)
		}
	default:
		c.chooseGroup()
	}
	if c.group != nil {
		c.group = c.group.padded(len(c.global))
	}
	if needed, limit := c.localArguments(c.group), c.Device.LocalMemory; needed > limit {
		return callError("the __local arguments come to %d bytes, and %s has %d for a work-group", needed, c.Device.Name, limit)
	}
	return nil
}

func (c *call) checkGroup(required Sides) error {
	group := c.group.padded(3)
	switch {
	case required != nil && !slices.Equal(group, required.padded(3)):
		return callError("%s requires work-groups of %v, not --group %v", c.Kernel.Name, required, c.group)
	case !group.divides(c.global):
		return callError("--group %v does not divide --global %v, which is never rounded up: %s", c.group, c.global, c.limits().suggestGroups(c.global))
	case group.items() > c.Device.MaxGroupSize:
		return callError("--group %v is more than the %d work-items that %s allows; a group must also divide --global %v, and %s",
			c.group, c.Device.MaxGroupSize, c.Device.Name, c.global, c.limits().suggestGroups(c.global))
	}
	return nil
}

func (c *call) chooseGroup() {
	sizedByGroup := slices.ContainsFunc(c.arguments, func(a argument) bool { return a.PerItem > 0 })
	// Oclgrind would choose groups of one, in which nothing can race for local memory.
	if sizedByGroup || c.job.Check {
		c.group = groupLimits{c.Kernel.MaxGroupSize, c.Device.MaxGroupShape}.usual(c.global, recipe{})
	}
	if !sizedByGroup && !c.job.Sweep && c.localArguments(nil)+c.Kernel.LocalMemory > negligibleLocalMemory {
		c.job.Warn(fmt.Sprintf("%s uses local memory, and no --group says how many work-items share it", c.Kernel.Name))
	}
}

// localArguments returns the most bytes of local memory that a kernel's group gets through parameters.
func (c *call) localArguments(group Sides) (most int64) {
	for _, s := range c.Stages {
		var bytes int64
		for _, i := range s.Uses {
			if c.Kernel.Params[i].Space == cl.LocalSpace {
				bytes += int64(c.arguments[i].localElements(group)) * int64(c.Elements[i].size())
			}
		}
		most = max(most, bytes)
	}
	return most
}
