package userkernel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
)

// A call is a job matched with its kernel's parameters.
type call struct {
	job *Job
	built
	global, group Sides

	arguments []argument
	buffers   map[int]buffer // by parameter, as are the indices below
	swaps     [][]int
	outputs   []output
	expected  []expectation
}

type output struct {
	param  int
	path   string
	encode encoder
}

type expectation struct {
	param     int
	source    string // a path, or a list
	want      array
	tolerance Tolerance
}

func newCall(ctx context.Context, job *Job, b built) (*call, error) {
	c := &call{job: job, built: b, buffers: map[int]buffer{}}
	if err := c.checkKernel(); err != nil {
		return nil, err
	}
	texts, err := c.matchNames()
	if err == nil {
		err = c.settleGlobal()
	}
	if err == nil {
		err = c.makeArguments(ctx, texts)
	}
	if err == nil {
		err = c.planResults(ctx)
	}
	if wrong, ok := errors.AsType[*CallError](err); ok {
		wrong.Signature = c.Kernel.String()
	}
	if err != nil {
		return nil, err
	}
	return c, c.settleGroup()
}

func (c *call) settleGlobal() error {
	switch c.global = c.job.Global; {
	case c.global != nil:
	case slices.ContainsFunc(c.Kernel.Params, hasMemory):
		return callError("--global is missing: it is the number of work-items, as N, WxH or WxHxD")
	case c.job.Group != nil:
		c.global = c.job.Group
	default:
		c.global = Sides{1}
	}
	return nil
}

func (c *call) makeArguments(ctx context.Context, texts map[int]string) error {
	c.arguments = make([]argument, len(c.Kernel.Params))
	for i, p := range c.Kernel.Params {
		if texts[i] == "" {
			continue
		}
		err := c.makeArgument(ctx, i, texts[i])
		if isNoFaultOfCall(err) {
			return fmt.Errorf("--arg %s: %w", p.Name, err)
		} else if err != nil {
			return callError("--arg %s=%s does not suit %v: %v", p.Name, texts[i], p, err)
		}
	}
	for _, swap := range c.swaps {
		// A copy, not zeros: a kernel that leaves the rim alone then keeps it.
		given := swap[slices.IndexFunc(swap, func(i int) bool { return texts[i] != "" })]
		for _, i := range swap {
			if texts[i] == "" {
				c.arguments[i], c.buffers[i] = c.arguments[given], c.buffers[given]
			}
			if err := c.checkSwap(given, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) makeArgument(ctx context.Context, param int, text string) (err error) {
	a := &c.arguments[param]
	switch p := c.Kernel.Params[param]; {
	case isSampler(p):
		*a, err = parseSampler(text)
	case p.Space == cl.LocalSpace:
		*a, err = parseLocal(text)
	case p.Space == cl.PrivateSpace:
		*a, err = parseValue(text, c.Elements[param], c.job.Steps)
	default:
		var b buffer
		if b, err = c.parseBuffer(ctx, param, text); err != nil {
			return err
		}
		if p.Space == cl.ImageSpace {
			a.Width, a.Height = b.shape[1], b.shape[0]
		}
		c.buffers[param], a.Scalar = b, b.scalar
		a.Data, err = b.onDevice()
	}
	return err
}

func (c *call) checkSwap(i, j int) error {
	p, q := c.Kernel.Params[i], c.Kernel.Params[j]
	a, b := c.arguments[i], c.arguments[j]
	switch {
	case c.Elements[i].Scalar != c.Elements[j].Scalar || (p.Space == cl.ImageSpace) != (q.Space == cl.ImageSpace):
		return callError("--swap exchanges memory of one type, not %v and %v", p, q)
	case a.Scalar != b.Scalar || len(a.Data) != len(b.Data) || a.Width != b.Width:
		return callError("--swap exchanges memory of one size, and %s is %v but %s is %v", p.Name, c.buffers[i].array, q.Name, c.buffers[j].array)
	}
	return nil
}

// planResults finds what is wrong with an output or an expectation before the kernel runs.
func (c *call) planResults(ctx context.Context) error {
	for _, out := range c.job.Outputs {
		param, _ := c.find("--out", out.Name)
		encode, err := encoderFor(out.Value, c.buffers[param].array)
		if err != nil {
			return callError("--out %s: %v", out.Name, err)
		}
		c.outputs = append(c.outputs, output{param, out.Value, encode})
	}
	for _, expect := range c.job.Expected {
		param, _ := c.find("--expect", expect.Name)
		want, tolerance, err := c.parseExpected(ctx, c.buffers[param], expect.Value)
		if isNoFaultOfCall(err) {
			return fmt.Errorf("--expect %s: %w", expect.Name, err)
		} else if err != nil {
			return callError("--expect %s=%s is neither a file nor numbers that fit %s", expect.Name, expect.Value, c.buffers[param].scalar.OpenCL())
		}
		c.expected = append(c.expected, expectation{param, expect.Value, want, tolerance})
	}
	return nil
}
