package terraincmd

import (
	"cmp"
	"math"
	"math/bits"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/heightmap"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/terrain"
)

// Command declares clkit terrain.
func Command(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "terrain",
		Usage:     "make a fractal heightmap",
		UsageText: "clkit terrain OUT [FLAGS]",
		Description: console.Help(`Makes a map of 2ⁿ + 1 points a side. A seed gives the same map on every device.
OUT is .png, .r16 or .raw (scaled to the range), .npy or .tif (float, unscaled),
an .obj mesh, or - for standard output.`,
			"clkit terrain out.png --n 10 --seed 7 --preview relief.jpg",
			"clkit terrain island.r16 --corners -1,-1,-1,-1 --pin 512,512=1.5:400",
			"clkit terrain west.png --tile -1,0 --feature-size 4096"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "algo", Value: "ds", Usage: "the `RULE` for edges: ds (diamond-square) or te (triangle-edge)"},
			&cli.IntFlag{Name: "n", Value: 10, Usage: "a side of 2^`N` + 1 points, for N from 1 to 15"},
			&cli.StringFlag{Name: "size", Usage: "crop the next larger map to `WxH`"},
			&cli.StringFlag{Name: "seed", Value: "0", Usage: "the `NUMBER` that chooses the map"},
			&cli.Float64Flag{Name: "roughness", Value: 0.2, Usage: "`R` from 0 (smooth) to 1 (jagged)"},
			&cli.Float64Flag{Name: "amplitude", Value: 1, Usage: "the `HEIGHT` of the largest displacements"},
			&cli.StringFlag{Name: "corners", DefaultText: "drawn", Usage: "the heights `A,B,C,D`: top left, top right, bottom left, bottom right"},
			&cli.StringSliceFlag{Name: "pin", Usage: "a peak or a lake, as `X,Y=HEIGHT[:RADIUS]`"},
			console.Switch("wrap", "make a map that tiles with itself"),
			&cli.StringFlag{Name: "tile", Usage: "make the tile `X,Y` of an endless world"},
			&cli.IntFlag{Name: "feature-size", DefaultText: "2ⁿ", Usage: "the width of that world's largest features, in `POINTS`: a power of two"},
			&cli.StringFlag{Name: "range", DefaultText: "the map's own; for tiles, a fixed one", Usage: "the heights `LO,HI` of the lowest and the highest level"},
			&cli.StringFlag{Name: "depth", DefaultText: "16; float for TIFF", Usage: "the output's `DEPTH`: 8, 16 or float"},
			&cli.StringFlag{Name: "format", DefaultText: "by OUT's name; for -, png", Usage: "the output's `FORMAT`: png, r16, raw, npy, tiff or obj"},
			&cli.StringFlag{Name: "preview", Usage: "also draw a shaded, coloured relief in `FILE`"},
			console.Switch("verify", "compare with the Go form on one core, and write nothing if they differ"),
		},
		Action: command{con}.terrain,
	}
}

// A call is a checked command line of terrain.
type call struct {
	heightmap.Job
	n      int
	seed   uint64
	algo   string
	isTile bool

	out           string
	levelRange    []float64 // nil unless given
	preview       string
	previewFormat imageio.Format
}

// depths lists what each format can hold, with the default first.
var depths = map[string][]string{
	"png": {"16", "8"}, "r16": {"16"}, "raw": {"16", "8"}, "tiff": {"float", "16", "8"}, "npy": {"float"}, "obj": {"float"},
}

func parseCall(c *cli.Context) (job call, err error) {
	if c.NArg() != 1 {
		return job, work.WrongCall("terrain takes one file, OUT, and got %d: as in clkit terrain out.png --n 10 --seed 7", c.NArg())
	}
	if err := job.parseOutputs(c); err != nil {
		return job, err
	}
	options, err := job.parseRules(c)
	if err != nil {
		return job, err
	}
	placement, err := job.parsePlacement(c)
	if err != nil {
		return job, err
	}
	if job.Land, err = terrain.New(job.n, append(options, placement...)...); err != nil {
		return job, work.WrongCall("%w", err)
	}
	job.Width, job.Height = job.Land.Size()
	return job, nil
}

func (job *call) parseOutputs(c *cli.Context) (err error) {
	job.out, job.preview = c.Args().First(), c.String("preview")
	job.Format = strings.ToLower(cmp.Or(c.String("format"), strings.TrimPrefix(filepath.Ext(job.out), ".")))
	if job.Format == "tif" {
		job.Format = "tiff"
	} else if job.Format == "" && console.IsBareStream(job.out) {
		job.Format = "png"
	}
	held, known := depths[job.Format]
	switch {
	case job.out == "" || c.IsSet("preview") && job.preview == "":
		return work.WrongCall("a file's name is empty")
	case !known:
		return work.WrongCall("cannot save heights as %q: the formats are png, r16, raw, npy, tiff and obj, by OUT's name or by --format", cmp.Or(job.Format, job.out))
	}
	if job.Depth = strings.ToLower(cmp.Or(c.String("depth"), held[0])); !slices.Contains(held, job.Depth) {
		return work.WrongCall("--depth takes %s for %s, not %q", strings.Join(held, " or "), job.Format, job.Depth)
	}
	if c.IsSet("range") {
		r, _, ok := console.FiniteNumbers(c.String("range"), ",")
		if !ok || len(r) != 2 || r[0] >= r[1] || math.IsInf(r[1]-r[0], 0) {
			return work.WrongCall("--range takes LO,HI, two finite numbers with the lower first, not %q", c.String("range"))
		}
		job.levelRange = r
	}
	if console.IsBareStream(job.preview) {
		job.previewFormat = imageio.PNG
	} else if job.preview != "" {
		if job.previewFormat, err = imageio.FormatOf(job.preview); err != nil {
			return work.WrongCall("--preview: %w", err)
		}
	}
	return nil
}

func (job *call) parseRules(c *cli.Context) (options []terrain.Option, err error) {
	if job.seed, err = strconv.ParseUint(c.String("seed"), 10, 64); err != nil {
		return nil, work.WrongCall("--seed takes a whole number from 0 to %d, not %q", uint64(math.MaxUint64), c.String("seed"))
	}
	options = []terrain.Option{terrain.WithSeed(job.seed), terrain.WithRoughness(c.Float64("roughness")), terrain.WithAmplitude(c.Float64("amplitude"))}
	switch job.algo = strings.ToLower(c.String("algo")); job.algo {
	case "ds":
	case "te":
		options = append(options, terrain.WithAlgorithm(terrain.TriangleEdge))
	default:
		return nil, work.WrongCall("--algo takes ds (diamond-square) or te (triangle-edge), not %q", c.String("algo"))
	}
	if c.IsSet("corners") {
		h, _, ok := console.FiniteNumbers(c.String("corners"), ",")
		if !ok || len(h) != 4 {
			return nil, work.WrongCall("--corners takes four finite heights, as in 0,1,0.5,0, not %q", c.String("corners"))
		}
		options = append(options, terrain.WithCorners(h[0], h[1], h[2], h[3]))
	}
	for _, pin := range c.StringSlice("pin") {
		point, rest, _ := strings.Cut(pin, "=")
		x, y, isPoint := parsePoint(point)
		switch values, _, ok := console.FiniteNumbers(rest, ":"); {
		case !isPoint || !ok || len(values) > 2:
			return nil, work.WrongCall("--pin takes X,Y=HEIGHT or X,Y=HEIGHT:RADIUS, in finite numbers with X and Y whole, not %q", pin)
		case len(values) == 1:
			options = append(options, terrain.WithPin(x, y, values[0]))
		default:
			options = append(options, terrain.WithPinRadius(x, y, values[0], values[1]))
		}
	}
	return options, nil
}

func (job *call) parsePlacement(c *cli.Context) (options []terrain.Option, err error) {
	job.n, job.isTile = c.Int("n"), c.IsSet("tile") || c.IsSet("feature-size")
	if c.IsSet("size") {
		const longest = 1<<15 + 1
		width, height, err := console.ParseSides(c, "size", "WxH")
		if err != nil {
			return nil, err
		}
		if max(width, height) > longest {
			return nil, work.WrongCall("--size %s is past the limit of %d a side; --tile makes larger worlds", c.String("size"), longest)
		}
		if !c.IsSet("n") {
			job.n = bits.Len(uint(max(width, height, 3) - 2))
		}
		options = append(options, terrain.WithCrop(width, cmp.Or(height, width)))
	}
	if c.Bool("wrap") {
		options = append(options, terrain.WithWrap())
	}
	if c.IsSet("tile") {
		x, y, ok := parsePoint(c.String("tile"))
		if !ok {
			return nil, work.WrongCall("--tile takes X,Y, two whole numbers, not %q", c.String("tile"))
		}
		options = append(options, terrain.WithTile(x, y))
	}
	if c.IsSet("feature-size") {
		options = append(options, terrain.WithFeatureSize(c.Int("feature-size")))
	}
	return options, nil
}

func parsePoint(text string) (x, y int, ok bool) {
	first, second, _ := strings.Cut(text, ",")
	x, errX := strconv.Atoi(strings.TrimSpace(first))
	y, errY := strconv.Atoi(strings.TrimSpace(second))
	return x, y, errX == nil && errY == nil
}
