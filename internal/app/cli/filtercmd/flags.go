package filtercmd

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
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
		UsageText: "clkit filter IN OUT --chain CHAIN [FLAGS]\nclkit filter IN... --out-dir DIR --chain CHAIN [FLAGS]",
		Description: console.Help(`IN and OUT are files, or - for standard input and output. With --out-dir, each
IN is a file, a folder or a pattern, and a bad file does not stop the rest. An
output appears whole or not at all. "clkit stages" lists what a chain can hold.`,
			"clkit filter in.png out.png --chain gauss,sobel,lum",
			"clkit filter photos --out-dir small --chain resize:1600 --recursive --format jpg",
			"clkit filter stack.tif flat.png --chain median,normalize --project max",
			"clkit filter in.jpg out.png --chain 'gauss,sobel,lum,mul(scatter,median:5)' --steps steps",
			"clkit filter - - --chain median:5 --format jpeg --quality 85 <in.png >out.jpg"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "chain", Usage: "the `STAGES`, separated by commas"},
			&cli.StringFlag{Name: "border", Value: "clamp", Usage: "the `RULE` past the edges: clamp, mirror, reflect101, wrap or zero"},
			&cli.StringFlag{Name: "depth", DefaultText: "the input's", Usage: "the output's `DEPTH`: 1, 8, 16, int16, int32, uint32 or float"},
			&cli.StringFlag{Name: "alpha", DefaultText: "as the file says", Usage: "`WHETHER` the last of two or four channels is alpha: yes or no"},
			&cli.StringFlag{Name: "units", DefaultText: "by its values", Usage: "the `UNITS` of a float input beside an 8- or 16-bit picture: counts or fraction"},
			&cli.StringFlag{Name: "format", DefaultText: "by OUT's name, else the input's", Usage: "the output's `FORMAT`: png, jpg, tif, bmp, gif, pnm, pbm, pgm, ppm, pam, pfm or npy"},
			&cli.IntFlag{Name: "quality", DefaultText: "90", Usage: "JPEG quality `N`, from 1 to 100"},
			&cli.StringFlag{Name: "compression", DefaultText: "fast", Usage: "the `EFFORT` for PNG and TIFF: fast or best"},
			console.Switch("strip", "write only the metadata that decides how the picture looks, such as its colour profile"),
			console.Switch("keep-private", "also write the position, serial numbers and maker notes"),
			&cli.StringFlag{Name: "max-pixels", DefaultText: "under 1G", Usage: "refuse a picture of more than `N` pixels, such as 50M or 4G"},
			&cli.StringFlag{Name: "project", Usage: "flatten a stack's filtered pages by `RULE`: max or mean"},
			&cli.StringFlag{Name: "levels", DefaultText: "stack", Usage: "the `SCOPE` that normalize and equalize measure: stack or page"},
			console.Switch("stream", "filter and write each frame as it comes, with its own levels"),
			&cli.StringFlag{Name: "out-dir", Usage: "filter every IN into `DIR`, which is created if it is missing"},
			console.Switch("recursive", "with --out-dir, take the folders below too, and keep their tree"),
			console.Switch("skip-existing", "with --out-dir, leave out the files whose outputs exist"),
			&cli.StringFlag{Name: "shard", Usage: "with --out-dir, do only part `K/N` of the files, from 1/N to N/N"},
			&cli.StringFlag{Name: "memory", DefaultText: "256M a core", Usage: "with --out-dir, the `BYTES` that the images under way may take, such as 2G"},
			&cli.StringFlag{Name: "steps", Usage: "also save the picture after each stage, in `DIR`"},
			console.Switch("explain", "print the passes that the chain is cut into"),
			console.Switch("source", "with --explain, print the generated kernels too"),
			console.Switch("no-fuse", "run one pass a stage"),
			console.Switch("verify", "compare with the Go form, and write nothing if they differ"),
		},
		Action: command{con}.filter,
	}
}

// A call is a command line of filter, checked as far as it can be without the input.
type call struct {
	filter.Job
	in, out    string        // of a single file
	batch      batch.Request // of many, if it has an OutDir
	extension  string        // stands for the output's format; empty means the input's
	chainFiles chainFiles
}

// The words that flags take.
var (
	compressions = map[string]imageio.Compression{"fast": imageio.Fast, "best": imageio.Best}
	projections  = map[string]stack.Projection{"max": stack.Max, "mean": stack.Mean}
	isAlpha      = map[string]bool{"yes": true, "no": false}
	units        = map[string]imageops.Units{"counts": imageops.Counts, "fraction": imageops.Fraction}
	levelsByPage = map[string]bool{"stack": false, "page": true}
)

// verify is a variable so that a test can stand in for a device that is wrong.
var verify = (*pipeline.Pipeline).Verify

// parseCall checks all but the chain, which may have pictures to read.
func parseCall(c *cli.Context) (*call, error) {
	job := &call{Job: filter.Job{
		Steps: c.String("steps"), Quality: c.Int("quality"), Memory: batch.DefaultBound(), Strip: c.Bool("strip"),
		KeepPrivate: c.Bool("keep-private"),
		Explain:     c.Bool("explain"), Source: c.Bool("source"), NoFuse: c.Bool("no-fuse"), MakeFolders: c.IsSet("out-dir"),
	}}
	job.Stream, job.LevelsShared = c.Bool("stream"), strings.EqualFold(c.String("levels"), "stack")
	if c.Bool("verify") {
		job.Verify = verify
	}
	parseFiles := job.parseSingle
	if c.IsSet("out-dir") {
		parseFiles = job.parseBatch
	}
	for _, parse := range []func(*cli.Context) error{parseFiles, job.parseSettings, job.parseFormat} {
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
	job.batch = batch.Request{Inputs: c.Args().Slice(), OutDir: c.String("out-dir"), Recursive: c.Bool("recursive"), SkipExisting: c.Bool("skip-existing")}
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
	if c.IsSet("shard") {
		if job.batch.Shard, err = batch.ParseShard(c.String("shard")); err != nil {
			return work.WrongCall("--shard: %w", err)
		}
	}
	if c.IsSet("memory") {
		// A bare 512 would be taken for megabytes by some, and is useless as bytes.
		if job.Memory = parseAmount(c.String("memory"), 1024); job.Memory < 1<<20 {
			return work.WrongCall("--memory takes a size from 1M, such as 500M or 2G, not %q", c.String("memory"))
		}
	}
	return nil
}

func (job *call) parseSettings(c *cli.Context) (err error) {
	switch {
	case !c.IsSet("chain"):
		return work.WrongCall(`filter needs --chain, as in --chain gauss,sobel,lum; "clkit stages" lists the stages`)
	case c.IsSet("quality") && (job.Quality < 1 || job.Quality > 100):
		return work.WrongCall("--quality takes 1 to 100, not %d", job.Quality)
	case job.Strip && job.KeepPrivate:
		return work.WrongCall("--strip drops what --keep-private keeps: give one of them")
	case job.Stream && job.LevelsShared:
		return work.WrongCall("--stream gives each frame its own levels, so it does not go with --levels stack")
	case job.Source && !job.Explain:
		return work.WrongCall("--source goes with --explain")
	}
	if rule, err := imageops.ParseBorder(c.String("border")); err != nil {
		return work.WrongCall("--border: %w", err)
	} else if c.IsSet("border") {
		job.Border = &rule
	}
	if c.IsSet("max-pixels") {
		limit := parseAmount(c.String("max-pixels"), 1000)
		if limit < 1 {
			return work.WrongCall("--max-pixels takes a number from 1, such as 2000000, 50M or 4G, not %q", c.String("max-pixels"))
		}
		job.Reading = append(job.Reading, imageio.WithMaxPixels(limit))
	}
	if job.OneBit = c.String("depth") == filter.BlackAndWhite; !job.OneBit {
		err = parseWord(c, "depth", "1, 8, 16, int16, int32, uint32 or float", filter.Depths, &job.Depth)
	}
	var alpha bool
	if err = cmp.Or(err, parseWord(c, "alpha", "yes or no", isAlpha, &alpha)); c.IsSet("alpha") {
		job.Reading = append(job.Reading, imageio.WithAlpha(alpha))
	}
	return cmp.Or(
		err,
		parseWord(c, "units", "counts or fraction", units, &job.Units),
		parseWord(c, "compression", "fast or best", compressions, &job.Compression),
		parseWord(c, "project", "max or mean", projections, &job.Project),
		parseWord(c, "levels", "stack or page", levelsByPage, &job.LevelsByPage),
	)
}

// parseWord sets value to the meaning of a flag's word, if the flag is given.
func parseWord[T any](c *cli.Context, flag, choices string, meanings map[string]T, value *T) error {
	meaning, known := meanings[strings.ToLower(c.String(flag))]
	if known {
		*value = meaning
	} else if c.IsSet(flag) {
		return work.WrongCall("--%s takes %s, not %q", flag, choices, c.String(flag))
	}
	return nil
}

// parseAmount reads a number such as "1.5G", "512MiB" or "2e9", in which K is
// thousand. It returns 0 for anything else.
func parseAmount(text string, thousand float64) int64 {
	parts := regexp.MustCompile(`^([\d.]+(?:e\d+)?) ?(?:([kmgt])(?:i?b)?)?$`).FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0
	}
	amount, err := strconv.ParseFloat(parts[1], 64)
	if err != nil {
		return 0
	}
	power := slices.Index([]string{"", "k", "m", "g", "t"}, parts[2])
	return int64(min(math.Round(amount*math.Pow(thousand, float64(power))), 1<<62))
}

func (job *call) parseFormat(c *cli.Context) error {
	switch {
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
		err = fmt.Errorf("%v is read, but not written: choose png or jpg", format)
	}
	if err != nil {
		return work.WrongCall("--format: %w", err)
	}
	return job.CheckDepth(format)
}
