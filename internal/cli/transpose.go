package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/bench"
	"github.com/clkit-go/clkit/kernels"
)

func transposeCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "transpose",
		Usage:     "transpose a random matrix, check it and time it",
		UsageText: "clkit transpose --dim N | --shape RxC [FLAGS]",
		Description: help("Transposes seeded random float32 data, compares every element with the Go form,\nand prints the times. GB/s counts the bytes read and written.",
			"clkit transpose --dim 2048", "clkit transpose --shape 1000x3001 --variant naive --group 16x16"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "dim", Usage: "a matrix of `N` × N"},
			&cli.StringFlag{Name: "shape", Usage: "a matrix of `RxC`, rows by columns; N alone is one row"},
			&cli.StringFlag{Name: "variant", Value: "tuned", Usage: "the `KERNEL`: naive, local or tuned"},
			&cli.StringFlag{Name: "group", DefaultText: "the kernel's choice", Usage: "the work-group's `SIZE`: X or XxY"},
			switchFlag("verify", "compare with the Go form, as is always done for random data"),
		},
		Action: con.transpose,
	}
}

type transposeReport struct {
	Device   string  `json:"device"`
	Rows     int     `json:"rows"`
	Cols     int     `json:"cols"`
	Variant  string  `json:"variant,omitempty"`
	Verified bool    `json:"verified"`
	Rate     float64 `json:"gb_per_second"`
	SpeedUp  float64 `json:"speed_up"`
	Seconds  struct {
		Kernel        float64 `json:"kernel,omitempty"`
		WithTransfers float64 `json:"with_transfers,omitempty"`
		Go            float64 `json:"go"`
	} `json:"seconds"`
}

func (con *console) transpose(c *cli.Context) error {
	rows, cols, err := parseMatrixShape(c)
	if err != nil {
		return err
	}
	variant, options, err := parseKernelOptions(c)
	if err != nil {
		return err
	}
	dev, err := openForTiming(c)
	if err != nil {
		return err
	}
	m, err := bench.NewMatrix(c.Context, dev.cl, rows, cols)
	if err != nil {
		return err
	}
	onHost, err := m.TimeHost(c.Context)
	if err != nil {
		return err
	}

	result := transposeReport{Device: dev.name(), Rows: rows, Cols: cols, Verified: true, Rate: m.Rate(onHost), SpeedUp: 1}
	result.Seconds.Go = onHost.Seconds()
	line := func(name string, t time.Duration) []string {
		return []string{name, bench.Milliseconds(t.Seconds()), fmt.Sprintf("%.1f", m.Rate(t)), fmt.Sprintf("%.2f ×", onHost.Seconds()/t.Seconds())}
	}
	table := [][]string{{"", "TIME", "GB/S", "SPEED-UP"}, line("Go, all cores", onHost)}
	if dev.cl != nil {
		kernel, err := m.TimeDevice(c.Context, options...)
		if errors.Is(err, cl.ErrArgument) && c.IsSet("group") {
			return wrongCall("--group: %w", err)
		}
		if err != nil {
			return err
		}
		whole, err := m.TimeWithTransfers(c.Context, options...)
		if err != nil {
			return err
		}
		result.Variant, result.Rate, result.SpeedUp = variant.String(), m.Rate(kernel), onHost.Seconds()/kernel.Seconds()
		result.Seconds.Kernel, result.Seconds.WithTransfers = kernel.Seconds(), whole.Seconds()
		table = append(table, line(variant.String()+" kernel", kernel), line("with transfers", whole))
	} else if c.IsSet("variant") || c.IsSet("group") {
		con.warn("--variant and --group have no effect on host")
	}

	if con.json {
		err = writeJSON(con.stdout, result)
	} else {
		err = writeTable(con.stdout, table)
	}
	con.summarise(dev, "transposed and verified %d × %d float32", rows, cols)
	return errors.Join(err, m.Close(), dev.Close())
}

func parseMatrixShape(c *cli.Context) (rows, cols int, err error) {
	switch {
	case c.Args().Present():
		return 0, 0, wrongCall("transpose does not read files: it takes --dim N or --shape RxC, and makes its own data")
	case c.IsSet("dim") == c.IsSet("shape"):
		return 0, 0, wrongCall("transpose takes either --dim N or --shape RxC")
	case c.IsSet("dim"):
		n, err := parseDim(c)
		return n, n, err
	}
	if rows, cols, err = parseSides(c, "shape", "N or RxC"); cols == 0 {
		return 1, rows, err
	}
	return rows, cols, err
}

func parseDim(c *cli.Context) (int, error) {
	n, second, err := parseSides(c, "dim", "N")
	if second != 0 {
		return 0, wrongCall("--dim takes one number, not %q", c.String("dim"))
	}
	return n, err
}

// parseKernelOptions reads --variant and --group.
func parseKernelOptions(c *cli.Context) (kernels.Variant, []kernels.Option, error) {
	variant, err := kernels.ParseVariant(c.String("variant"))
	if err != nil {
		return 0, nil, wrongCall("--variant: %w", err)
	}
	options := []kernels.Option{kernels.WithVariant(variant)}
	if c.IsSet("group") {
		x, y, err := parseSides(c, "group", "X or XxY")
		if err != nil {
			return 0, nil, err
		}
		options = append(options, kernels.WithGroup(x, cmp.Or(y, 1)))
	}
	return variant, options, nil
}
