package filtercmd

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/imagecmd"
	"github.com/clkit-go/clkit/internal/app/filter"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/pipeline"
)

// Filter declares clkit filter.
func Filter(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "filter",
		Usage:     "run an image, or a folder of them, through a chain of stages",
		UsageText: "clkit filter IN OUT [--chain CHAIN] [FLAGS]\nclkit filter IN... --out-dir DIR [--chain CHAIN] [FLAGS]",
		Description: console.Help(`IN and OUT are files, or - for standard input and output. With --out-dir, each
IN is a file, a folder or a pattern, and a bad file does not stop the rest. An
output appears whole or not at all. "clkit stages" lists what a chain can hold.
Without a chain, the input is only converted or projected.`,
			"clkit filter in.png out.png --chain gauss,sobel,lum",
			"clkit filter photos --out-dir small --chain resize:1600 --recursive --format jpg",
			"clkit filter stack.tif flat.png --chain median,normalize --project max",
			"clkit filter stack.tif smooth.tif --volume --chain median,gauss:2",
			"clkit filter in.jpg out.png --chain 'gauss,sobel,lum,mul(scatter,median:5)' --steps steps",
			"clkit filter - - --chain median:5 --format jpeg --quality 85 <in.png >out.jpg",
			"clkit filter in.png out.jpg"),
		Flags: append(imagecmd.Flags(),
			&cli.StringFlag{Name: "depth", DefaultText: "the input's", Usage: "the output's `DEPTH`: 1, 8, 16, int16, int32, uint32 or float"},
			&cli.StringFlag{Name: "format", DefaultText: "by OUT's name, else the input's", Usage: "the output's `FORMAT`: png, jpg, webp, tif, bmp, gif, pnm, pbm, pgm, ppm, pam, pfm, npy or raw"},
			&cli.StringFlag{Name: "quality", DefaultText: "90, or lossless as the WebP input is", Usage: "the `QUALITY` of JPEG and WebP: 1 to 100, or lossless for WebP"},
			&cli.StringFlag{Name: "compression", DefaultText: "fast", Usage: "the `EFFORT` for PNG, TIFF and WebP: fast or best"},
			console.Switch("strip", "write only the metadata that decides how the picture looks, such as its colour profile"),
			console.Switch("keep-private", "also write the position, serial numbers and maker notes"),
			&cli.StringFlag{Name: "project", Usage: "flatten a stack's filtered pages by `RULE`: max or mean"},
			&cli.StringFlag{Name: "raw", Usage: "IN is frames without headers, of a `WxH:TYPE` such as 1920x1080:rgb8"},
			console.Switch("stream", "filter and write each frame as it comes, with its own levels"),
			&cli.StringFlag{Name: "out-dir", Usage: "filter every IN into `DIR`, which is created if it is missing"},
			console.Switch("skip-existing", "with --out-dir, leave out the files whose outputs exist"),
			&cli.StringFlag{Name: "steps", Usage: "also save the picture after each stage, in `DIR`"},
			console.Switch("explain", "print the passes that the chain is cut into"),
			console.Switch("source", "with --explain, print the generated kernels too"),
			console.Switch("no-fuse", "run one pass a stage"),
			console.Switch("verify", "compare with the Go form, and write nothing if they differ"),
		),
		Action: command{con}.filter,
	}
}

// A call is a command line of filter, checked as far as it can be without the input.
type call struct {
	filter.Job
	in, out    string        // of a single file
	batch      batch.Request // of many, if it has an OutDir
	extension  string        // stands for the output's format; empty means the input's
	chainFiles imagecmd.ChainFiles
	inputs     []string // that are to be filtered, once they are known
}

// The words that flags take.
var (
	compressions = map[string]imageio.Compression{"fast": imageio.Fast, "best": imageio.Best}
	projections  = map[string]stack.Projection{"max": stack.Max, "mean": stack.Mean}
)

// verify is a variable so that a test can stand in for a device that is wrong.
var verify = (*pipeline.Runner).Verify

// parseCall checks all but the chain, which may have pictures to read.
func parseCall(c *cli.Context) (*call, error) {
	job := &call{Job: filter.Job{
		Steps: c.String("steps"), Strip: c.Bool("strip"),
		KeepPrivate: c.Bool("keep-private"),
		Explain:     c.Bool("explain"), Source: c.Bool("source"), MakeFolders: c.IsSet("out-dir"),
	}}
	job.NoFuse = c.Bool("no-fuse")
	job.Stream, job.LevelsShared = c.Bool("stream"), strings.EqualFold(c.String("levels"), "stack")
	if c.Bool("verify") {
		job.Verify = verify
	}
	parseFiles := job.parseSingle
	if c.IsSet("out-dir") {
		parseFiles = job.parseBatch
	}
	for _, parse := range []func(*cli.Context) error{parseFiles, job.parseSettings, job.parseQuality, job.parseRaw, job.parseFormat} {
		if err := parse(c); err != nil {
			return nil, err
		}
	}
	return job, nil
}

func (job *call) parseSingle(c *cli.Context) error {
	for _, name := range []string{"recursive", "skip-existing", "shard", "memory"} {
		if c.IsSet(name) {
			return work.WrongCall("--%s goes with --out-dir, as in clkit filter photos --out-dir out --chain gauss", name)
		}
	}
	job.in, job.out = c.Args().Get(0), c.Args().Get(1)
	switch {
	case c.NArg() != 2:
		return work.WrongCall("filter takes two files, IN and OUT, and got %d: for a folder or several files, add --out-dir DIR", c.NArg())
	case job.in == "" || job.out == "" || c.IsSet("steps") && job.Steps == "":
		return work.WrongCall("a file's name is empty")
	}
	return nil
}

func (job *call) parseBatch(c *cli.Context) (err error) {
	job.batch, err = imagecmd.ParseRequest(c)
	job.batch.OutDir, job.batch.SkipExisting = c.String("out-dir"), c.Bool("skip-existing")
	switch {
	case c.NArg() == 0:
		return work.WrongCall("--out-dir needs files, folders or patterns to filter, as in clkit filter photos --out-dir out --chain gauss")
	case job.batch.OutDir == "" || slices.Contains(job.batch.Inputs, ""):
		return work.WrongCall("a file's name is empty")
	case job.batch.OutDir == work.StandardStream || slices.Contains(job.batch.Inputs, work.StandardStream):
		return work.WrongCall("standard input and output do not go with --out-dir: give IN and OUT, as in clkit filter - out.png")
	case c.IsSet("steps") || job.Explain:
		return work.WrongCall("--steps and --explain are for one picture, and do not go with --out-dir: give IN and OUT")
	}
	return err
}

func (job *call) parseSettings(c *cli.Context) (err error) {
	switch {
	case !c.IsSet("chain") && (c.IsSet("steps") || job.Explain):
		return work.WrongCall("--steps and --explain go with --chain")
	case job.Strip && job.KeepPrivate:
		return work.WrongCall("--strip drops what --keep-private keeps: give one of them")
	case job.Stream && job.LevelsShared:
		return work.WrongCall("--stream gives each frame its own levels, so it does not go with --levels stack")
	case job.Stream && c.Bool("volume"):
		return work.WrongCall("--stream filters each frame on its own, so it does not go with --volume, which streams where it can")
	case job.Source && !job.Explain:
		return work.WrongCall("--source goes with --explain")
	}
	if job.OneBit = c.String("depth") == filter.BlackAndWhite; !job.OneBit {
		err = imagecmd.ParseWord(c, "depth", "1, 8, 16, int16, int32, uint32 or float", filter.Depths, &job.Depth)
	}
	return cmp.Or(
		err,
		imagecmd.ParseSettings(c, &job.Settings),
		imagecmd.ParseWord(c, "compression", "fast or best", compressions, &job.Compression),
		imagecmd.ParseWord(c, "project", "max or mean", projections, &job.Project),
	)
}

func (job *call) parseQuality(c *cli.Context) (err error) {
	text := c.String("quality")
	if job.Lossless = strings.EqualFold(text, "lossless"); job.Lossless || !c.IsSet("quality") {
		return nil
	}
	if job.Quality, err = strconv.Atoi(text); err != nil || job.Quality < 1 || job.Quality > 100 {
		return work.WrongCall("--quality takes 1 to 100, or lossless, not %s", text)
	}
	return nil
}

func (job *call) parseFormat(c *cli.Context) error {
	switch {
	case job.RawOutput:
		return nil
	case c.IsSet("format"):
		job.extension = "." + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(c.String("format"))), ".")
		job.batch.Extension = job.extension
	case console.IsBareStream(job.out) || job.batch.OutDir != "":
		return nil
	default:
		if _, err := imageio.FormatOf(job.out); err != nil && filepath.Ext(job.out) == "" {
			return work.WrongCall("%w; --format names one, and --out-dir a folder to write in", err)
		} else if err != nil {
			return work.WrongCall("%w; --format names one", err)
		}
		job.extension = filepath.Ext(job.out)
	}
	format, err := imageio.ParseFormat(cmp.Or(c.String("format"), job.extension))
	if err == nil && !format.CanWrite() {
		_, err = imageio.FormatOf(job.extension) // says why
	}
	if err != nil {
		return work.WrongCall("--format: %w", err)
	}
	return job.CheckFormat(format)
}
