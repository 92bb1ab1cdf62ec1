package userkernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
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
		wrong.Signatures = c.signatures()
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
	if len(c.job.Offset) > len(c.global) {
		return callError("--offset %v has more dimensions than --global %v", c.job.Offset, c.global)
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
	case p.Space == cl.PrivateSpace && c.Elements[param].isBytes():
		*a, err = c.parseStructValue(ctx, param, text)
	case p.Space == cl.PrivateSpace:
		*a, err = parseValue(text, c.Elements[param], c.job.Steps)
	case text == nullWord && p.Space == cl.ImageSpace:
		err = errors.New("OpenCL has no null image")
	case text == nullWord:
		a.IsNull = true
	default:
		var b buffer
		if p.Space == cl.ImageSpace {
			b, a.Image, err = c.parseImage(ctx, param, text)
		} else {
			b, err = c.parseBuffer(ctx, param, text)
		}
		if err != nil {
			return err
		}
		c.buffers[param], a.Scalar = b, cmp.Or(c.Elements[param].Scalar, b.scalar)
		a.Data, err = b.onDevice()
	}
	return err
}

func (c *call) checkSwap(i, j int) error {
	p, q := c.Kernel.Params[i], c.Kernel.Params[j]
	a, b, e, f := c.arguments[i], c.arguments[j], c.Elements[i], c.Elements[j]
	switch {
	case a.IsNull || b.IsNull:
		return callError("--swap exchanges memory, and a null pointer has none")
	case e.Scalar != f.Scalar || e.Image.Type != f.Image.Type || !reflect.DeepEqual(e.Struct, f.Struct):
		return callError("--swap exchanges memory of one type, not %v and %v", p, q)
	case a.Scalar != b.Scalar || len(a.Data) != len(b.Data) || a.Image != b.Image:
		return callError("--swap exchanges memory of one size, and %s is %v but %s is %v", p.Name, c.buffers[i].array, q.Name, c.buffers[j].array)
	}
	return nil
}

// planResults finds what is wrong with an output or an expectation before the kernel runs.
func (c *call) planResults(ctx context.Context) error {
	for _, result := range slices.Concat(c.job.Outputs, c.job.Expected) {
		if param, _ := c.find("--out", result.Name); c.arguments[param].IsNull {
			return callError("%s is a null pointer, and so holds no result", result.Name)
		}
	}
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
		want, tolerance, err := c.parseExpected(ctx, param, expect.Value)
		if isNoFaultOfCall(err) {
			return fmt.Errorf("--expect %s: %w", expect.Name, err)
		} else if err != nil && c.buffers[param].record != nil {
			return callError("--expect %s=%s does not suit %v: %v", expect.Name, expect.Value, c.Kernel.Params[param], err)
		} else if err != nil {
			return callError("--expect %s=%s is neither a file nor numbers that fit %s", expect.Name, expect.Value, c.buffers[param].scalar.OpenCL())
		}
		c.expected = append(c.expected, expectation{param, expect.Value, want, tolerance})
	}
	return nil
}
