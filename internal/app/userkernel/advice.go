package userkernel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	checkAdvice = "\nAdd --check to the command to find the line."

	manyToEmulate = 2e6 // work-items
)

func (c *call) warnBeforeLaunch() {
	if items := float64(c.global.items()) * float64(c.job.Steps*len(c.Stages)); c.job.Check && items > manyToEmulate {
		c.job.Warn(fmt.Sprintf("the emulator is slow, and has %.0f work-items to run: a smaller --global or fewer --steps usually show the same mistakes", items))
	}
}

// warnOfNaN points out the one sign of a read beside a buffer: see newBand.
func (c *call) warnOfNaN(done launched) {
	for _, param := range c.results() {
		a := c.result(done, param)
		first := a.firstNaN()
		if first < 0 || c.job.Check {
			continue
		}
		for _, input := range c.buffers {
			if input.firstNaN() >= 0 {
				return
			}
		}
		c.job.Warn(fmt.Sprintf("%s%s is NaN, although no input is: a read out of bounds is one cause, which --check finds", c.Kernel.Params[param].Name, a.index(first)))
	}
}

// explain says what to do about a kernel that went wrong.
func (c *call) explain(err error) error {
	switch crashed, isCrash := errors.AsType[crash](err); {
	case isCrash && c.job.Check:
		return fmt.Errorf("the emulator gave up on %s (%s)", c.Kernel.Name, crashed.cause)
	case isCrash && slices.ContainsFunc(c.arguments, func(a argument) bool { return a.IsNull }):
		return fmt.Errorf("%s crashed on %s (%s). It may have used a pointer that is null.%s", c.Kernel.Name, c.Device.Name, crashed.cause, checkAdvice)
	case isCrash:
		return fmt.Errorf("%s crashed on %s (%s). The usual cause is an index out of bounds.%s", c.Kernel.Name, c.Device.Name, crashed.cause, checkAdvice)
	case errors.As(err, new(outOfBounds)) && c.job.Offset != nil:
		return fmt.Errorf("%s %w. --offset moves the ids, and makes no buffer longer: give a size, as in zeros:N.%s", c.Kernel.Name, err, checkAdvice)
	case errors.As(err, new(outOfBounds)):
		return fmt.Errorf("%s %w.%s", c.Kernel.Name, err, checkAdvice)
	}
	return err
}

// describeSwaps says which names hold the result, from what the last step changed.
func (c *call) describeSwaps(done launched) (sentences []string) {
	for _, swap := range c.swaps {
		var written, older []string
		askedForWritten, askedForOlder := false, false
		for _, param := range swap {
			name, asked := c.Kernel.Params[param].Name, slices.Contains(c.results(), param)
			if done.Changed[param] {
				written, askedForWritten = append(written, name), askedForWritten || asked
			} else {
				older, askedForOlder = append(older, name), askedForOlder || asked
			}
		}
		if written == nil || older == nil {
			continue
		}
		sentence := fmt.Sprintf("the result is in %s, which the last step wrote, whether the count is odd or even; %s is from before that step",
			strings.Join(written, " and "), strings.Join(older, " and "))
		if askedForOlder && !askedForWritten {
			c.job.Warn(sentence)
		} else {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}
