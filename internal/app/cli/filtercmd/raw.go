package filtercmd

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/filter"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
)

// A raw frame's type is its channels and then its depth. ffmpeg's names for them will do too.
var (
	rawChannels = map[string]int{"gray": 1, "graya": 2, "rgb": 3, "rgba": 4}
	rawDepths   = map[string]imageops.Depth{"8": imageops.Uint8, "16": imageops.Uint16, "f32": imageops.Float32}
	ffmpegTypes = map[string]string{
		"gray": "gray8", "gray16le": "gray16", "grayf32le": "grayf32", "ya8": "graya8", "ya16le": "graya16", "yaf32le": "grayaf32",
		"rgb24": "rgb8", "rgb48le": "rgb16", "rgbf32le": "rgbf32", "rgba": "rgba8", "rgba64le": "rgba16", "rgbaf32le": "rgbaf32",
	}
)

// rawShape reads a text such as "1920x1080:rgb8". What it cannot read stays zero.
func rawShape(text string) (shape imageops.Shape) {
	size, kind, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(text), "grey", "gray"), ":")
	width, height, _ := strings.Cut(size, "x")
	shape.Width, _ = strconv.Atoi(width)
	shape.Height, _ = strconv.Atoi(height)
	if own, found := ffmpegTypes[kind]; found {
		kind = own
	}
	for name, depth := range rawDepths {
		if channels, found := strings.CutSuffix(kind, name); found {
			shape.Channels, shape.Depth = rawChannels[channels], depth
		}
	}
	return shape
}

// parseRaw reads --raw, and finds whether the output is raw too.
func (job *call) parseRaw(c *cli.Context) error {
	job.RawOutput = strings.EqualFold(c.String("format"), filter.Raw)
	if !c.IsSet("raw") {
		if job.RawOutput {
			return work.WrongCall("--format raw goes with --raw")
		}
		return nil
	}
	if !c.IsSet("format") {
		job.RawOutput = console.IsBareStream(job.out) || slices.Contains([]string{".raw", ".rgb", ".rgba", ".gray"}, strings.ToLower(filepath.Ext(job.out)))
	}
	switch job.Raw = rawShape(c.String("raw")); {
	case job.Raw.Width < 1 || job.Raw.Height < 1 || job.Raw.Channels == 0:
		return work.WrongCall("--raw takes WxH:TYPE, as in 1920x1080:rgb8, not %q: the type is gray, graya, rgb or rgba, and then 8, 16 or f32", c.String("raw"))
	case job.Raw.Check() != nil:
		return work.WrongCall("--raw: %w", job.Raw.Check())
	case job.batch.OutDir != "":
		return work.WrongCall("--raw is for one stream, and does not go with --out-dir: give IN and OUT")
	case job.LevelsShared || job.Volume:
		return work.WrongCall("--raw filters each frame on its own, so it does not go with --levels stack or --volume")
	case job.RawOutput && (job.Project != stack.None || job.Steps != "" || job.OneBit || c.IsSet("quality") || c.IsSet("compression")):
		return work.WrongCall("--project, --steps, --depth 1, --quality and --compression need pictures for output, and not raw frames: name a --format")
	}
	return nil
}
