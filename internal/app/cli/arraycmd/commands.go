// Package arraycmd has the flags and the output of the array commands, which are
// the rows of one table in [Commands]. Package arrayop does the work on files, and
// package bench that on random data.
package arraycmd

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/arrayop"
	"github.com/clkit-go/clkit/internal/app/cli/console"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// A declaration is a row of the table of commands.
type declaration struct {
	name        string
	files       string // as in the help: the inputs, then OUT unless the result is a number
	usage       string
	description string
	examples    []string
	elements    arrayop.Elements
	square      bool // --dim N is N × N
	flags       []cli.Flag
	parse       func(*call, *cli.Context) error // reads the flags above; may be nil
}

func (a declaration) hasOutput() bool { return strings.HasSuffix(a.files, "OUT") }

// Commands declares the array commands.
func Commands(con *console.Console) (list []*cli.Command) {
	border := func() cli.Flag {
		return &cli.StringFlag{Name: "border", Value: "clamp", Usage: "the `RULE` past the ends: clamp, wrap, zero or fixed"}
	}
	for _, a := range []declaration{{
		name: "transpose", files: "IN OUT", usage: "exchange a matrix's rows and columns", elements: arrayop.AnyType, square: true,
		description: "OUT[c, r] = IN[r, c].",
		examples:    []string{"in.npy out.npy", "--dim 2048", "--shape 1000x3001 --variant naive --group 16x16"},
	}, {
		name: "add", files: "A B OUT", usage: "add two arrays, or an array and a number", square: true,
		description: "A and B have the same shape and type, or one of them is a number. Integers widen if a sum needs it.",
		examples:    []string{"a.npy b.npy sum.npy", "a.csv -2.5 -", "--dim 4096"},
	}, {
		name: "matmul", files: "A B OUT", usage: "multiply two matrices", elements: arrayop.FloatsOrHalves, square: true,
		description: "A is m × k, B is k × n, and OUT is m × n. Halves are summed in, and give, float32.",
		examples:    []string{"a.npy b.npy product.npy", "--dim 2048 --type half"},
	}, {
		name: "reverse", files: "IN OUT", usage: "turn each chunk of an array round", elements: arrayop.AnyType,
		description: "Chunks run over all elements, row by row. A short last chunk is turned within itself.",
		examples:    []string{"in.npy out.npy --chunk 64 --swap-pairs", "--dim 1000000"},
		flags: []cli.Flag{
			&cli.IntFlag{Name: "chunk", Value: 16, Usage: "chunks of `N` elements"},
			console.Switch("swap-pairs", "also exchange neighbouring whole chunks"),
		},
		parse: (*call).parseReverse,
	}, {
		name: "sort", files: "IN OUT", usage: "sort all elements of an array",
		description: "Ascends over all elements, row by row, with NaN last. The shape is kept.",
		examples:    []string{"in.npy out.npy", "--dim 1000000 --type uint32"},
	}, {
		name: "scan", files: "IN OUT", usage: "the running sum of an array",
		description: "Each element becomes the sum of all up to and including it, row by row. Integers give int64.",
		examples:    []string{"in.csv - --type int64", "--dim 1000000"},
	}, {
		name: "heat", files: "IN OUT", usage: "let heat spread through a vector or a matrix", elements: arrayop.Floats, square: true,
		description: "A step adds alpha × (the sum of an element's 2d neighbours − 2d × the element), in\nd = 1 or 2 dimensions. OUT.png draws the final field, and OUT.gif animates it.",
		examples:    []string{"plate.npy out.npy --steps 500", "plate.csv out.gif --steps 2000 --border fixed", "--dim 2048 --steps 100"},
		flags: []cli.Flag{
			&cli.IntFlag{Name: "steps", Value: 100, DefaultText: "none for files; 100 for random data", Usage: "take `N` steps"},
			&cli.Float64Flag{Name: "alpha", Value: 0.2, Usage: "the rate `A`: at most 0.5 in one dimension, and 0.25 in two"},
			border(),
		},
		parse: (*call).parseHeat,
	}, {
		name: "stencil", files: "IN OUT", usage: "weighted sums of each element of a vector and its neighbours", elements: arrayop.Floats,
		description: "The middle weight meets the element itself, and the first the furthest to its left.",
		examples:    []string{"in.npy out.npy --weights 1,-2,1", "in.csv - --weights -0.5,0,0.5 --border wrap"},
		flags:       []cli.Flag{&cli.StringFlag{Name: "weights", Usage: "an odd number of `WEIGHTS`, separated by commas"}, border()},
		parse:       (*call).parseStencil,
	}, {
		name: "dot", files: "A B", usage: "the sum of the products of two arrays' elements",
		description: "Prints the number alone. Integers are summed in int64.",
		examples:    []string{"a.npy b.npy", "--dim 16777216"},
	}, {
		name: "reduce", files: "IN", usage: "the sum, least or greatest of an array's elements",
		description: "Prints the number alone. Integers are summed in int64, and any NaN gives nan.",
		examples:    []string{"in.csv --op max", "--dim 16777216 --op sum"},
		flags:       []cli.Flag{&cli.StringFlag{Name: "op", Value: "sum", Usage: "the `OPERATION`: sum, min or max"}},
		parse:       (*call).parseReduce,
	}, {
		name: "histogram", files: "IN OUT", usage: "count an array's elements in bins of equal width",
		description: "The bins are those of numpy.histogram: each holds its lower edge, and the last its upper too.",
		examples:    []string{"in.npy - --bins 10 --format csv", "in.csv counts.npy --range -128,128"},
		flags: []cli.Flag{
			&cli.IntFlag{Name: "bins", Value: 256, Usage: "count in `N` bins"},
			&cli.StringFlag{Name: "range", DefaultText: "the least and greatest finite element", Usage: "the bins' outer edges, `LO,HI`"},
		},
		parse: (*call).parseHistogram,
	}} {
		list = append(list, a.declare(con))
	}
	return list
}

func (a declaration) declare(con *console.Console) *cli.Command {
	examples := make([]string, len(a.examples))
	for i, example := range a.examples {
		examples[i] = "clkit " + a.name + " " + example
	}
	dim := "time the command on `N` random elements, in place of files"
	if a.square {
		dim = "time the command on `N` × N random elements, in place of files"
	}
	flags := append(a.flags,
		&cli.StringFlag{Name: "type", DefaultText: "a .npy file's own; float64 for text; float32 for random data", Usage: "compute in `TYPE`: " + a.elements.String()},
		&cli.StringFlag{Name: "decimal", DefaultText: "as the file shows", Usage: "the decimal `MARK` of text that is read: point or comma"},
		&cli.IntFlag{Name: "skip-rows", Usage: "pass over the first `N` lines of text that is read"},
		&cli.StringFlag{Name: "dim", Usage: dim},
		&cli.StringFlag{Name: "shape", Usage: "as --dim, for a matrix of `RxC` or a vector of N"},
		&cli.StringFlag{Name: "variant", Value: "tuned", Usage: "the `KERNEL`, where there are several: naive, local or tuned"},
		&cli.StringFlag{Name: "group", DefaultText: "the kernel's choice", Usage: "the work-group's `SIZE`: X or XxY"},
		console.Switch("verify", "compare with the Go form, and give no result if they differ"),
	)
	if a.hasOutput() {
		flags = append(flags, &cli.StringFlag{Name: "format", DefaultText: "by OUT's name; for -, the input's", Usage: "the output's `FORMAT`: " + a.formatNames()})
	}
	return &cli.Command{
		Name:        a.name,
		Usage:       a.usage,
		UsageText:   fmt.Sprintf("clkit %[1]s %[2]s [FLAGS]\nclkit %[1]s --dim N | --shape RxC [FLAGS]", a.name, a.files),
		Description: console.Help(a.description+"\nFiles are .npy, CSV or TSV, and - is a standard stream.", examples...),
		Flags:       flags,
		Action:      func(c *cli.Context) error { return command{con}.runArrays(c, a) },
	}
}
