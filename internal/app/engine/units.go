package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/pipeline"
)

// UnitsTaken says what the floats of a picture were taken for.
type UnitsTaken struct {
	Picture string `json:"picture"` // a second picture's path, or "input"
	Units   string `json:"units"`
}

// SettleUnits decides what a float input means, if that matters
// and is not known yet: once for all pages of a file, and in a batch for all files. The chain
// gets images like in. It also returns all that a summary has to say of units.
func (e *Engine) SettleUnits(ctx context.Context, file *imageio.Reader, in imageops.Shape, known imageops.Units) (imageops.Units, []UnitsTaken, error) {
	known = cmp.Or(known, e.settings.Units)
	p := e.settings.Configure(e.settings.Chain, Variant{Units: cmp.Or(known, imageops.Fraction)})
	if _, err := p.Output(in.WithSlices(1)); err == nil {
		in = in.WithSlices(1) // a volume may be larger than memory
	}
	refusesCounts := func() bool {
		_, err := p.WithUnits(imageops.Counts).Output(in)
		return err != nil
	}
	if effect, err := p.Effect(in); err != nil || !effect.Pictures && (in.Depth != imageops.Float32 || !refusesCounts()) { // a chain that does not fit is refused later
		return known, nil, nil
	}
	var taken []pipeline.UnitsTaken
	err := e.borrow(ctx, in, func(unread *imageops.Image) (err error) {
		taken, err = p.Units(unread) // with its units given, only its shape counts
		return err
	})
	if i := slices.IndexFunc(taken, func(u pipeline.UnitsTaken) bool { return u.Picture == "" }); i >= 0 && known == 0 && err == nil {
		known, err = e.decideUnits(ctx, file)
		taken[i].Units = known
	}
	if err != nil {
		return 0, nil, err
	}
	var told []UnitsTaken
	for _, u := range taken {
		told = append(told, UnitsTaken{work.Legible(cmp.Or(u.Picture, "input")), u.Units.String()})
	}
	return known, told, nil
}

func (e *Engine) decideUnits(ctx context.Context, file *imageio.Reader) (imageops.Units, error) {
	if e.batchUnits != nil {
		if decided, err := e.batchUnits(); decided != 0 || err != nil {
			return decided, err
		}
	}
	survey, err := e.Survey(ctx, file)
	if err == nil && survey.Units() == 0 {
		err = unknownUnits("the input", survey)
	}
	return survey.Units(), err
}

func unknownUnits(name string, s units.Survey) error {
	return fmt.Errorf("%w: %s has floats from %.6g to %.6g, which could be counts or fractions of white; "+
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
	file, err := imageio.NewReader(in, e.settings.Reading...)
	if err != nil || file.Shape().Depth != imageops.Float32 {
		return none
	}
	survey, err := e.Survey(ctx, file)
	if err != nil {
		return none
	}
	return survey
}

// Survey reads all the pages of a file. Alpha counts among integers, whose values it must keep too.
func (e *Engine) Survey(ctx context.Context, file *imageio.Reader) (whole units.Survey, err error) {
	for index := range file.Pages() {
		page, err := file.Page(index)
		if err == nil {
			err = e.borrow(ctx, page.Shape(), func(img *imageops.Image) error {
				if err := page.DecodeInto(ctx, img); err != nil {
					return err
				}
				img.NoAlpha = img.NoAlpha || img.Depth != imageops.Float32
				whole = whole.Add(units.Of(img))
				return nil
			})
		}
		if err != nil && file.Pages() > 1 {
			err = fmt.Errorf("page %d of %d: %w", index+1, file.Pages(), err)
		}
		if err != nil {
			return whole, err
		}
	}
	return whole, nil
}

// borrow lends one image, within the bound on memory, to a task that has reserved none.
func (e *Engine) borrow(ctx context.Context, shape imageops.Shape, use func(*imageops.Image) error) error {
	if err := e.Memory.Check(shape); err != nil {
		return fmt.Errorf("%v: %w", shape, err)
	}
	release, err := e.Memory.Reserve(ctx, shape)
	if err != nil {
		return err
	}
	defer release()
	return e.Memory.Lend(ctx, shape, use)
}
