// Package measurecmd has the flags and the output of clkit measure. Package measure does the work.
package measurecmd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/imagecmd"
	"github.com/clkit-go/clkit/internal/app/measure"
	"github.com/clkit-go/clkit/internal/app/work"
)

// Command declares clkit measure.
func Command(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "measure",
		Usage:     "find the objects in images, and write a table with a row for each",
		UsageText: "clkit measure IN... --chain CHAIN --out TABLE.csv [FLAGS]\nclkit measure IN... --objects LABELS --out TABLE.csv [FLAGS]",
		Description: console.Help(`The chain makes a mask or labels of each IN, which is a file, a folder or a
pattern. The table has each object's size, place and shape, and its values in
the unfiltered input. With several files, a bad one does not stop the rest,
and --labels and --overlay name folders.`,
			"clkit measure nuclei.tif --chain 'gauss:2,otsu,fillholes,split,select:30:edge=drop' --out nuclei.csv --overlay check.png",
			"clkit measure plates --recursive --volume --chain voronoiotsu:3:1 --out cells.csv --labels labels",
			"clkit measure cells.tif --objects labels.tif --out cells.csv"),
		Flags: append(imagecmd.Flags(),
			&cli.StringFlag{Name: "objects", Usage: "in place of --chain, take labels or a mask from this `FILE`, or from a folder by the inputs' names"},
			&cli.StringFlag{Name: "out", DefaultText: "standard output", Usage: "write the table to `FILE`, as .csv or .tsv"},
			&cli.StringFlag{Name: "labels", Usage: "also write the labels to a `FILE` (.tif, .npy or .png) or a folder"},
			&cli.StringFlag{Name: "overlay", Usage: "also draw the outlines on the input, in a `FILE` or a folder"},
			&cli.IntFlag{Name: "channel", DefaultText: "all of a colour picture, else 0", Usage: "the channel `N` that the chain sees, from 0"},
			&cli.StringFlag{Name: "pages", Usage: "take only the slices `A-B` of a stack, from 0"},
			&cli.StringFlag{Name: "frames", Usage: "take only the frames `A-B`, from 0"},
			console.Switch("verify", "compare with the Go form, and write nothing if they differ"),
		),
		Action: command{con}.measure,
	}
}

// A call is a command line of measure, checked as far as it can be without the inputs.
type call struct {
	measure.Job
	request                  batch.Request
	isBatch                  bool
	out                      string // empty if the counts are all that is wanted
	separator                byte
	objects, labels, overlay string
	chainFiles               imagecmd.ChainFiles
}

// parseCall checks all but the chain, which may have pictures to read.
func parseCall(c *cli.Context) (job *call, err error) {
	job = &call{objects: c.String("objects"), labels: c.String("labels"), overlay: c.String("overlay")}
	job.Verify, job.Channel = c.Bool("verify"), measure.AsItIs
	if c.IsSet("channel") {
		job.Channel = c.Int("channel")
	}
	switch isEmpty := func(flag string) bool { return c.IsSet(flag) && c.String(flag) == "" }; {
	case c.NArg() == 0:
		return nil, work.WrongCall("measure needs files, folders or patterns, as in clkit measure cells.tif --chain gauss:2,otsu --out cells.csv")
	case slices.Contains(c.Args().Slice(), "") || slices.ContainsFunc([]string{"objects", "out", "labels", "overlay"}, isEmpty):
		return nil, work.WrongCall("a file's name is empty")
	case c.IsSet("chain") == c.IsSet("objects"):
		return nil, work.WrongCall("measure needs either --chain to find the objects, as in --chain gauss:2,otsu, or --objects with their labels")
	case slices.Contains([]string{job.objects, job.labels, job.overlay}, work.StandardStream):
		return nil, work.WrongCall("--objects, --labels and --overlay take the name of a file or a folder, and not -")
	case c.IsSet("channel") && job.Channel < 0:
		return nil, work.WrongCall("--channel counts from 0, and is not %d", job.Channel)
	}
	if job.request, err = imagecmd.ParseRequest(c); err != nil {
		return nil, err
	}
	return job, cmp.Or(imagecmd.ParseSettings(c, &job.Settings), parseRange(c, "pages", &job.Slices), parseRange(c, "frames", &job.Frames),
		job.parseTable(c), job.parsePictures())
}

func parseRange(c *cli.Context, flag string, r *measure.Range) (err error) {
	if c.IsSet(flag) {
		if *r, err = measure.ParseRange(c.String(flag)); err != nil {
			return work.WrongCall("--%s: %w", flag, err)
		}
	}
	return nil
}

func (job *call) parseTable(c *cli.Context) error {
	if job.out, job.separator = c.String("out"), ','; job.out == "" && !c.Bool("json") {
		job.out = work.StandardStream
	}
	if job.out == "" || console.IsBareStream(job.out) {
		return nil
	}
	extension := filepath.Ext(job.out)
	if strings.EqualFold(extension, ".tsv") {
		job.separator = '\t'
	} else if !strings.EqualFold(extension, ".csv") {
		return work.WrongCall("--out names the table, which is .csv or .tsv, and not %q; --labels and --overlay write pictures", job.out)
	}
	if shard := job.request.Shard; shard.Count > 0 {
		job.out = fmt.Sprint(strings.TrimSuffix(job.out, extension), ".", shard.Index, extension)
	}
	return nil
}

// parsePictures decides whether the call is a batch, whose labels and overlays go into folders.
func (job *call) parsePictures() error {
	r := job.request
	job.isBatch = len(r.Inputs) > 1 || batch.NamesMany(r.Inputs[0]) || r.Shard.Count > 0 || isFolder(job.objects) ||
		namesFolder(job.labels) || namesFolder(job.overlay)
	if job.MakeFolders = job.isBatch; job.isBatch && slices.Contains(r.Inputs, work.StandardStream) {
		return work.WrongCall("standard input does not go with other inputs, folders or --shard")
	}
	for _, o := range job.pictures() {
		err := o.check(o.path)
		if job.isBatch && !namesFolder(o.path) {
			return work.WrongCall("%s %s: this is a batch, in which each input has a file of its own, so name a folder", o.flag, o.path)
		} else if !job.isBatch && err != nil {
			return work.WrongCall("%s: %w", o.flag, err)
		}
	}
	return nil
}

// A picture is an output that each input has.
type picture struct {
	flag, path string
	extension  string // in a folder
	check      func(path string) error
	in         func(*measure.Paths) *batch.File
}

// pictures returns those that are asked for.
func (job *call) pictures() []picture {
	return slices.DeleteFunc([]picture{
		{"--labels", job.labels, ".tif", measure.CheckLabelsPath, func(p *measure.Paths) *batch.File { return &p.Labels }},
		{"--overlay", job.overlay, ".png", checkPicturePath, func(p *measure.Paths) *batch.File { return &p.Overlay }},
	}, func(p picture) bool { return p.path == "" })
}

func checkPicturePath(path string) error {
	_, err := imageio.FormatOf(path)
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// namesFolder reports whether an output is a folder, or has no extension of letters, as run.2 has not.
func namesFolder(path string) bool {
	return path != "" && (isFolder(path) || strings.Trim(filepath.Ext(path), ".0123456789") == "")
}
