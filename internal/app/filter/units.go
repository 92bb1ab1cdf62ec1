package filter

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/pipeline"
)

// UnitsTaken says what the floats of a picture were taken for.
type UnitsTaken struct {
	Picture string `json:"picture"` // a second picture's path, or "input"
	Units   string `json:"units"`
}

// settleUnits decides what a float input means beside an 8- or 16-bit picture, if that
// matters: once for all pages and frames, and in a batch for all files.
func (t *Task) settleUnits(ctx context.Context) error {
	t.units = cmp.Or(t.units, t.job.Units)
	in, p := stack.Filtered(t.reader), t.job.configure(t.job.Chain, variant{units: cmp.Or(t.units, imageops.Fraction)})
	if effect, _ := p.Effect(in); !effect.Pictures { // a chain that does not fit is refused later
		return nil
	}
	var taken []pipeline.UnitsTaken
	err := t.borrow(ctx, in, func(unread *imageops.Image) (err error) {
		taken, err = p.Units(unread) // with its units given, only its shape counts
		return err
	})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(taken, func(u pipeline.UnitsTaken) bool { return u.Picture == "" }); i >= 0 && t.units == 0 {
		if t.units, err = t.decideUnits(ctx); err != nil {
			return err
		}
		taken[i].Units = t.units
	}
	t.Report.Units = nil
	for _, u := range taken {
		t.Report.Units = append(t.Report.Units, UnitsTaken{work.Legible(cmp.Or(u.Picture, "input")), u.Units.String()})
	}
	return nil
}

func (t *Task) decideUnits(ctx context.Context) (imageops.Units, error) {
	if t.batchUnits != nil {
		if decided, err := t.batchUnits(); decided != 0 || err != nil {
			return decided, err
		}
	}
	survey, err := t.survey(ctx, t.reader)
	if err == nil && survey.Units() == 0 {
		err = unknownUnits("the input", survey)
	}
	return survey.Units(), err
}

func unknownUnits(name string, s units.Survey) error {
	return fmt.Errorf("%w: %s has floats from %.6g to %.6g, which beside 8 or 16 bits could be counts or fractions of white; "+
		"say which with --units counts or --units fraction", imageops.ErrUnits, name, s.Low, s.High)
}

// unitsOfBatch takes floats for counts if those of any file are, since a dark frame
// among counts looks like fractions. They are fractions if those of all files are.
func (e *Engine) unitsOfBatch(ctx context.Context, paths []string) (decided imageops.Units, err error) {
	for _, path := range paths {
		switch survey := e.surveyFloats(ctx, path); {
		case survey.Count == 0:
		case survey.Units() == imageops.Counts:
			return imageops.Counts, nil
		case survey.Units() == imageops.Fraction:
			decided = imageops.Fraction
		case err == nil:
			err = unknownUnits(path, survey)
		}
	}
	return decided, cmp.Or(ctx.Err(), err)
}

// surveyFloats is empty for a file that has none, or that fails: its own task will say why.
func (e *Engine) surveyFloats(ctx context.Context, path string) (none units.Survey) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || ctx.Err() != nil {
		return none
	}
	in, err := os.Open(path)
	if err != nil {
		return none
	}
	defer in.Close()
	file, err := imageio.NewReader(in, e.job.Reading...)
	if err != nil || file.Shape().Depth != imageops.Float32 {
		return none
	}
	survey, err := e.survey(ctx, file)
	if err != nil {
		return none
	}
	return survey
}
