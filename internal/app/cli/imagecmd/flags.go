package imagecmd

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
)

// Flags declares those that say how files are read and how the chain runs on them.
func Flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "chain", Usage: "the `STAGES`, separated by commas"},
		&cli.StringFlag{Name: "border", Value: "clamp", Usage: "the `RULE` past the edges: clamp, mirror, reflect101, wrap or zero"},
		console.Switch("volume", "take a stack's slices as one image"),
		&cli.StringFlag{Name: "spacing", DefaultText: "the file's, else 1", Usage: "with --volume, the step between slices, in `PIXELS`"},
		&cli.StringFlag{Name: "levels", DefaultText: "stack", Usage: "the `SCOPE` that normalize, equalize, otsu and triangle measure: stack or page"},
		&cli.StringFlag{Name: "alpha", DefaultText: "as the file says", Usage: "`WHETHER` the last of two or four channels is alpha: yes or no"},
		&cli.StringFlag{Name: "units", DefaultText: "by its values", Usage: "the `UNITS` of a float input beside an 8- or 16-bit picture: counts or fraction"},
		&cli.StringFlag{Name: "max-pixels", DefaultText: "under 1G", Usage: "refuse a picture of more than `N` pixels, such as 50M or 4G"},
		console.Switch("recursive", "in a batch, take the folders below too, and keep their tree"),
		&cli.StringFlag{Name: "shard", Usage: "in a batch, do only part `K/N` of the files, from 1/N to N/N"},
		&cli.StringFlag{Name: "memory", DefaultText: "256M a core", Usage: "in a batch, the `BYTES` that the images under way may take, such as 2G"},
	}
}

// The words that flags take.
var (
	isAlpha      = map[string]bool{"yes": true, "no": false}
	units        = map[string]imageops.Units{"counts": imageops.Counts, "fraction": imageops.Fraction}
	levelsByPage = map[string]bool{"stack": false, "page": true}
)

// ParseSettings reads [Flags], but for the chain, which may have pictures to read, and for those of [ParseRequest].
func ParseSettings(c *cli.Context, s *engine.Settings) (err error) {
	if rule, err := imageops.ParseBorder(c.String("border")); err != nil {
		return work.WrongCall("--border: %w", err)
	} else if c.IsSet("border") {
		s.Border = &rule
	}
	if c.IsSet("max-pixels") {
		limit := parseAmount(c.String("max-pixels"), 1000)
		if limit < 1 {
			return work.WrongCall("--max-pixels takes a number from 1, such as 2000000, 50M or 4G, not %q", c.String("max-pixels"))
		}
		s.Reading = append(s.Reading, imageio.WithMaxPixels(limit))
	}
	if s.Bound = batch.DefaultBound(); c.IsSet("memory") {
		// A bare 512 would be taken for megabytes by some, and is useless as bytes.
		if s.Bound = parseAmount(c.String("memory"), 1024); s.Bound < 1<<20 {
			return work.WrongCall("--memory takes a size from 1M, such as 500M or 2G, not %q", c.String("memory"))
		}
	}
	if s.Volume = c.Bool("volume"); c.IsSet("spacing") {
		if !s.Volume {
			return work.WrongCall("--spacing goes with --volume")
		}
		if s.Spacing, err = strconv.ParseFloat(c.String("spacing"), 64); err != nil || s.Spacing == 0 || engine.CheckSpacing(s.Spacing) != nil {
			return work.WrongCall("--spacing takes the step between slices in pixels, from 0.001 to 1000, not %q", c.String("spacing"))
		}
	}
	var alpha bool
	if err = ParseWord(c, "alpha", "yes or no", isAlpha, &alpha); c.IsSet("alpha") {
		s.Reading = append(s.Reading, imageio.WithAlpha(alpha))
	}
	return cmp.Or(
		err,
		ParseWord(c, "units", "counts or fraction", units, &s.Units),
		ParseWord(c, "levels", "stack or page", levelsByPage, &s.LevelsByPage),
	)
}

// ParseRequest reads which files a batch has.
func ParseRequest(c *cli.Context) (r batch.Request, err error) {
	if r.Inputs, r.Recursive = c.Args().Slice(), c.Bool("recursive"); c.IsSet("shard") {
		if r.Shard, err = batch.ParseShard(c.String("shard")); err != nil {
			return r, work.WrongCall("--shard: %w", err)
		}
	}
	return r, nil
}

// ParseWord sets value to the meaning of a flag's word, if the flag is given.
func ParseWord[T any](c *cli.Context, flag, choices string, meanings map[string]T, value *T) error {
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
