package cli

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

func filterCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "filter",
		Usage:     "run an image through a chain of stages",
		UsageText: "clkit filter IN OUT --chain CHAIN [FLAGS]",
		Description: help(`IN and OUT are files, or - for standard input and output. OUT appears whole or
not at all. "clkit stages" lists what a chain can hold.`,
			"clkit filter in.png out.png --chain gauss,sobel,lum",
			"clkit filter in.jpg out.png --chain 'gauss,sobel,lum,mul(scatter,median:5)' --steps steps",
			"clkit filter - - --chain median:5 --format jpeg --quality 85 <in.png >out.jpg"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "chain", Usage: "the `STAGES`, separated by commas"},
			&cli.StringFlag{Name: "border", Value: "clamp", Usage: "the `RULE` past the edges: clamp, mirror, reflect101, wrap or zero"},
			&cli.StringFlag{Name: "depth", DefaultText: "the input's", Usage: "the output's `DEPTH`: 8, 16 or float"},
			&cli.StringFlag{Name: "format", DefaultText: "by OUT's name; for -, the input's", Usage: "the output's `FORMAT`: png, jpeg or tiff"},
			&cli.IntFlag{Name: "quality", DefaultText: "90", Usage: "JPEG quality `N`, from 1 to 100"},
			&cli.StringFlag{Name: "steps", Usage: "also save the picture after each stage, in `DIR`"},
			switchFlag("explain", "print the passes that the chain is cut into"),
			switchFlag("source", "with --explain, print the generated kernels too"),
			switchFlag("no-fuse", "run one pass a stage"),
			switchFlag("verify", "compare with the Go form, and write nothing if they differ"),
		},
		Action: con.filter,
	}
}

// standardStream stands for standard input or output in place of a file's name.
const standardStream = "-"

// filterJob is a call of filter, checked as far as it can be without the input.
type filterJob struct {
	in, out, steps string
	chain          *pipeline.Pipeline
	border         imageops.Border
	depth          imageops.Depth // 0 unless given
	format         imageio.Format
	hasFormat      bool // false means the input's
	quality        int  // 0 unless given

	explain, source, noFuse, verify bool
}

var depths = map[string]imageops.Depth{"8": imageops.Uint8, "16": imageops.Uint16, "float": imageops.Float32}

func parseFilterJob(c *cli.Context) (job filterJob, err error) {
	job = filterJob{
		in: c.Args().Get(0), out: c.Args().Get(1), steps: c.String("steps"), quality: c.Int("quality"),
		depth:   depths[strings.ToLower(c.String("depth"))],
		explain: c.Bool("explain"), source: c.Bool("source"), noFuse: c.Bool("no-fuse"), verify: c.Bool("verify"),
	}
	switch {
	case c.NArg() != 2:
		return job, wrongCall("filter takes two files, IN and OUT, and got %d: as in clkit filter in.png out.png --chain gauss", c.NArg())
	case job.in == "" || job.out == "" || c.IsSet("steps") && job.steps == "":
		return job, wrongCall("a file's name is empty")
	case !c.IsSet("chain"):
		return job, wrongCall(`filter needs --chain, as in --chain gauss,sobel,lum; "clkit stages" lists the stages`)
	case c.IsSet("depth") && job.depth == 0:
		return job, wrongCall("--depth takes 8, 16 or float, not %q", c.String("depth"))
	case c.IsSet("quality") && (job.quality < 1 || job.quality > 100):
		return job, wrongCall("--quality takes 1 to 100, not %d", job.quality)
	case job.source && !job.explain:
		return job, wrongCall("--source goes with --explain")
	}
	if job.border, err = imageops.ParseBorder(c.String("border")); err != nil {
		return job, wrongCall("--border: %w", err)
	}
	if err := job.parseFormat(c); err != nil {
		return job, err
	}
	job.chain, err = parseChain(c.String("chain"))
	return job, err
}

func (job *filterJob) parseFormat(c *cli.Context) (err error) {
	switch {
	case c.IsSet("format"):
		if job.format, err = imageio.ParseFormat(c.String("format")); err != nil {
			return wrongCall("--format: %w", err)
		}
	case job.out == standardStream:
		return nil
	default:
		if job.format, err = imageio.FormatOf(job.out); err != nil {
			return wrongCall("%w; --format names one", err)
		}
	}
	job.hasFormat = true
	return job.checkDepth()
}

func (job *filterJob) checkDepth() error {
	if job.depth != 0 && !holds(job.format, job.depth) {
		return wrongCall("%v cannot hold %v samples: choose another --depth, or save as TIFF", job.format, job.depth)
	}
	return nil
}

// holds reports whether a file keeps the depth. JPEG's encoder takes 16 bits only to round them.
func holds(format imageio.Format, depth imageops.Depth) bool {
	return format.Supports(depth) && (format != imageio.JPEG || depth == imageops.Uint8)
}

// parseChain lets a chain name files, as one typed by the user may.
func parseChain(text string) (*pipeline.Pipeline, error) {
	return pipeline.Parse(text, pipeline.ReadImagesWith(imageio.Load), pipeline.ReadFilesWith(os.ReadFile))
}
