package userkernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/suggest"
)

func (c *call) checkKernel() error {
	names := strings.Join(c.Kernels, ", ")
	switch {
	case c.Kernel.Name != "":
		return nil
	case len(c.Kernels) == 0:
		return fmt.Errorf("%s has no kernel, which is a function declared as __kernel void", c.job.File)
	case c.job.Kernels == nil:
		return callError("%s has several kernels, so name one after it: %s", c.job.File, names)
	}
	absent := c.job.Kernels[slices.IndexFunc(c.job.Kernels, func(name string) bool { return !slices.Contains(c.Kernels, name) })]
	return callError("%s has no kernel %q%s; it has %s", c.job.File, absent, didYouMean(absent, c.Kernels), names)
}

func didYouMean(word string, names []string) string {
	if nearest := suggest.Nearest(word, names); nearest != "" {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

// hasMemory reports whether a parameter holds something that the host can read back.
func hasMemory(p cl.Param) bool {
	return !isSampler(p) && p.Space != cl.PrivateSpace && p.Space != cl.LocalSpace
}

// find returns the index of the parameter that a flag names.
func (c *call) find(flag, name string) (int, error) {
	var names []string
	for _, p := range c.Kernel.Params {
		names = append(names, p.Name)
	}
	i := slices.Index(names, name)
	switch {
	case i < 0:
		return 0, callError("%s: %s has no parameter %q%s", flag, c.Kernel.Name, name, didYouMean(name, names))
	case flag != "--arg" && !hasMemory(c.Kernel.Params[i]):
		return 0, callError("%s takes a __global buffer or an image, and %s is not one", flag, name)
	}
	return i, nil
}

// matchNames returns the text that each parameter's argument is made from. It is
// empty for one that starts as a copy of what it is swapped with.
func (c *call) matchNames() (texts map[int]string, err error) {
	texts = map[int]string{}
	for _, arg := range c.job.Args {
		i, err := c.find("--arg", arg.Name)
		if err != nil {
			return nil, err
		}
		if _, twice := texts[i]; twice {
			return nil, callError("--arg %s is given twice", arg.Name)
		}
		for i, p := range c.Kernel.Params { // kernels may take one value in several types
			if p.Name == arg.Name {
				texts[i] = arg.Value
			}
		}
	}
	if err := c.matchSwaps(texts); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.matchResults("--out", c.job.Outputs, texts), c.matchResults("--expect", c.job.Expected, texts)); err != nil {
		return nil, err
	}
	var missing []string
	for i, p := range c.Kernel.Params {
		first, _ := c.find("--arg", p.Name)
		if _, given := texts[i]; !given && i == first {
			missing = append(missing, fmt.Sprintf("--arg %s=… is missing: %s", p.Name, c.describe(i)))
		}
	}
	if missing != nil {
		return nil, callError("%s", strings.Join(missing, "\n       "))
	}
	return texts, nil
}

// matchResults lets a result that has no argument start as zeros.
func (c *call) matchResults(flag string, results []Setting, texts map[int]string) error {
	for _, result := range results {
		param, err := c.find(flag, result.Name)
		if err != nil {
			return err
		}
		if _, given := texts[param]; !given {
			texts[param] = "zeros"
		}
	}
	return nil
}

func (c *call) matchSwaps(texts map[int]string) error {
	for _, names := range c.job.Swaps {
		var swap []int
		for _, name := range names {
			i, err := c.find("--swap", name)
			if err != nil {
				return err
			}
			if slices.Contains(slices.Concat(slices.Concat(c.swaps...), swap), i) {
				return callError("--swap names %s twice", name)
			}
			swap = append(swap, i)
		}
		c.swaps = append(c.swaps, swap)
		anyGiven := slices.ContainsFunc(swap, func(i int) bool { return texts[i] != "" })
		for _, i := range swap {
			if _, given := texts[i]; anyGiven && !given {
				texts[i] = ""
			}
		}
	}
	return nil
}

// describe says what a parameter takes.
func (c *call) describe(param int) string {
	switch p := c.Kernel.Params[param]; {
	case isSampler(p):
		return describeSampler
	case p.Space == cl.LocalSpace:
		return describeLocal
	case p.Space == cl.PrivateSpace:
		return describeValue(c.Elements[param])
	case p.Space == cl.ImageSpace:
		kind := imageKinds[chooseClass(c.Elements[param].Image.Classes, 0)]
		return fmt.Sprintf("a picture or an array for %s (for a result, --out %s=FILE will do)", kind.functions, p.Name)
	case c.Elements[param].Struct != nil:
		return "a file with rows or records of " + describeColumns(c.Elements[param].Struct.Columns()) + ", random:N or zeros:N"
	case p.Space == cl.ConstantSpace:
		return describeBuffer
	default:
		return fmt.Sprintf("a file, random:N or zeros:N (for a result, --out %s=FILE will do)", p.Name)
	}
}
