package terraincmd

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/heightmap"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/terrain"
)

// Command declares clkit terrain.
func Command(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "terrain",
		Usage:     "make or erode a heightmap",
		UsageText: "clkit terrain OUT [FLAGS]",
		Description: console.Help(`Makes a map of 2ⁿ + 1 points a side. A seed gives the same map on every device.
OUT is .png, .r16 or .raw (scaled to the range), .npy or .tif (float, unscaled),
an .obj mesh, or - for standard output.`,
			"clkit terrain out.png --n 10 --seed 7 --preview relief.jpg",
			"clkit terrain island.r16 --island --ridged --erode 0.6 --normal normal.png",
			"clkit terrain worn.tif --from dem.tif --erode 0.3",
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
			console.Switch("ridged", "give the land sharp crests"),
			&cli.Float64Flag{Name: "warp", Usage: "bend the land by an `AMOUNT` from 0 to 1"},
			console.Switch("island", "sink the land towards the rim"),
			&cli.Float64Flag{Name: "sea", DefaultText: "none; 0.3 for an island", Usage: "put a sea at a `LEVEL` of the range, from 0 to 1"},
			&cli.Float64Flag{Name: "erode", Usage: "let water cut valleys, by an `AMOUNT` from 0 to 1"},
			&cli.StringFlag{Name: "from", Usage: "start from the heights in `FILE`"},
			&cli.StringFlag{Name: "range", DefaultText: "the map's own; for tiles, a fixed one", Usage: "the heights `LO,HI` of the lowest and the highest level"},
			&cli.StringFlag{Name: "depth", DefaultText: "16; for TIFF float, or that of a TIFF that is read", Usage: "the output's `DEPTH`: 8, 16 or float"},
			&cli.StringFlag{Name: "format", DefaultText: "by OUT's name; for -, png", Usage: "the output's `FORMAT`: png, r16, raw, npy, tiff or obj"},
			&cli.StringFlag{Name: "preview", Usage: "also draw a shaded, coloured relief in `FILE`"},
			&cli.StringFlag{Name: "normal", Usage: "also write a normal map in `FILE`, in OpenGL's convention"},
			console.Switch("directx", "use DirectX's convention for it, with green downwards"),
			&cli.StringFlag{Name: "slope", Usage: "also write the slope, from 0 to 90°, in `FILE`"},
			&cli.Float64Flag{Name: "spacing", DefaultText: "the georeferencing's, or one that suits the map", Usage: "the `DISTANCE` between points for those two, in the heights' unit"},
			&cli.StringFlag{Name: "flow", Usage: "also write the area that drains through each point in `FILE`"},
			console.Switch("verify", "compare with the Go form on one core, and write nothing if they differ"),
		},
		Action: command{con}.terrain,
	}
}

// A call is a checked command line of terrain.
type call struct {
	heightmap.Job
	outputs
	n      int
	seed   uint64
	algo   string
	isTile bool    // it must match its neighbours
	sea    float64 // as a fraction
	span   float64 // the width of the largest features, in points
}

// parseCall also reads the file of --from. The Terrain reports its progress to report.
func (cmd command) parseCall(c *cli.Context, report func(done float64)) (job call, err error) {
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
	options = append(append(options, job.parseWater(c)...), terrain.WithProgress(report))
	if c.IsSet("from") {
		err = cmd.readLand(c, &job, options)
	} else {
		err = cmp.Or(job.describeLand(c, options), cmd.checkOutputs(&job.outputs, ""))
	}
	if err != nil {
		return job, err
	}
	job.Width, job.Height = job.Land.Size()
	job.WantsFlow = job.flow.Path != "" || job.Erodes && job.preview.path != ""
	job.WantsNormals = job.normal.path != "" || job.slope.Path != ""
	return job, cmd.chooseSpacing(c, &job)
}

func (job *call) describeLand(c *cli.Context, options []terrain.Option) error {
	if c.IsSet("tile") && c.IsSet("flow") {
		return work.WrongCall("a tile has no --flow of its own, since rivers cross it")
	}
	placement, err := job.parsePlacement(c)
	if err != nil {
		return err
	}
	if job.Land, err = terrain.New(job.n, append(options, placement...)...); err != nil {
		return work.WrongCall("%w", err)
	}
	if job.span = float64(int(1) << job.n); c.IsSet("feature-size") {
		job.span = float64(c.Int("feature-size"))
	}
	return nil
}

func (cmd command) readLand(c *cli.Context, job *call, options []terrain.Option) (err error) {
	path := c.String("from")
	for _, flag := range []string{"algo", "n", "size", "roughness", "amplitude", "corners", "pin", "tile", "feature-size", "ridged", "warp", "island"} {
		if c.IsSet(flag) && (flag != "size" || !heightmap.IsRaw(path)) {
			return work.WrongCall("--%s shapes new land, so it cannot go with --from", flag)
		}
	}
	var width, height int
	if c.IsSet("size") {
		if width, height, err = console.ParseSides(c, "size", "WxH"); err != nil {
			return err
		}
	}
	if _, err := terrain.From([]float32{0}, 1, options...); err != nil { // before a large file is read
		return work.WrongCall("%w", err)
	}
	if err := cmd.checkOutputs(&job.outputs, path); err != nil {
		return err
	}
	read := work.Background(c.Context, func() (*heightmap.Source, error) { // so that an interrupt ends the wait for a pipe
		return heightmap.Read(c.Context, path, cmd.Stdin, width, cmp.Or(height, width))
	})
	if job.Source, err = read(); err != nil {
		return err
	}
	if job.out.Format == "tiff" && !c.IsSet("depth") {
		job.out.Depth = cmp.Or(job.Source.Depth, job.out.Depth)
	}
	for _, file := range []heightmap.File{job.out, job.slope, job.flow} {
		if gaps := job.Source.Gaps; gaps > 0 && file.Path != "" && !file.KeepsGaps() {
			return fmt.Errorf("%s has %s without data, which a .%s file cannot mark: save as .tif, .npy or .png",
				work.StreamName(path, "standard input"), console.Counted(gaps, "point"), file.Format)
		}
	}
	if job.Land, err = terrain.From(job.Source.Heights, job.Source.Width, options...); err != nil {
		return fmt.Errorf("%s: %v", path, err) //nolint:errorlint // the file is at fault, not the call
	}
	job.algo, job.span = "", float64(max(job.Source.Width, len(job.Source.Heights)/job.Source.Width))
	return nil
}

func (job *call) parseWater(c *cli.Context) []terrain.Option {
	job.Erodes, job.Shaped = c.Float64("erode") > 0, c.Bool("ridged") || c.Bool("island") || c.Float64("warp") > 0
	options := []terrain.Option{terrain.WithErosion(c.Float64("erode")), terrain.WithWarp(c.Float64("warp"))}
	if c.Bool("ridged") {
		options = append(options, terrain.WithRidges())
	}
	if c.Bool("island") {
		job.sea, options = terrain.IslandSea, append(options, terrain.WithIsland())
	}
	if c.IsSet("sea") {
		job.sea, options = c.Float64("sea"), append(options, terrain.WithSea(c.Float64("sea")))
	}
	if c.Bool("wrap") {
		options = append(options, terrain.WithWrap())
	}
	return options
}

// chooseSpacing makes land whose scale is not known about eight times as wide as it is high.
func (cmd command) chooseSpacing(c *cli.Context, job *call) error {
	const width = 8
	switch job.Spacing = c.Float64("spacing"); {
	case c.IsSet("spacing") && !job.WantsNormals:
		return work.WrongCall("--spacing needs --normal or --slope")
	case c.IsSet("spacing") && !(job.Spacing >= 1e-12 && job.Spacing <= 1e32):
		return work.WrongCall("--spacing takes a distance from 1e-12 to 1e32, not %v", job.Spacing)
	case c.IsSet("spacing") || !job.WantsNormals:
		return nil
	}
	relief := c.Float64("amplitude")
	if job.Source != nil {
		var placed bool
		if job.Spacing, placed = job.Source.Spacing(); job.Spacing > 0 {
			return nil
		} else if placed {
			return work.WrongCall("the georeferencing of %s gives no square cells in metres or feet, so slopes need --spacing", c.String("from"))
		}
		low, high := job.Land.Bounds()
		relief = float64(high - low)
	}
	job.Spacing = min(max(width*cmp.Or(relief, 1)/job.span, 1e-12), 1e32)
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
	job.n, job.isTile = c.Int("n"), c.IsSet("tile") || c.IsSet("feature-size") && !job.Erodes && !c.Bool("island")
	if c.IsSet("size") {
		width, height, err := console.ParseSides(c, "size", "WxH")
		if err != nil {
			return nil, err
		}
		if max(width, height) > heightmap.MaxSide {
			return nil, work.WrongCall("--size %s is past the limit of %d a side; --tile makes larger worlds", c.String("size"), heightmap.MaxSide)
		}
		if !c.IsSet("n") {
			job.n = bits.Len(uint(max(width, height, 3) - 2))
		}
		options = append(options, terrain.WithCrop(width, cmp.Or(height, width)))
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
