package stage

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Call is a stage with its arguments. It never changes: the With methods return
// copies, and a bad argument is kept in the copy for [Call.Check] to report.
type Call struct {
	spec    *Spec
	values  map[string]value
	bracket []Call // a Branch's operand, or a Preset's expansion
	partial bool   // a Preset that ends before its expansion does
	err     error
}

type value struct {
	number  float64
	counts  bool   // the number is a stored level
	text    string // a choice or a file's name
	matrix  Matrix
	picture image.Image
}

// NewCall returns a call of spec with the default arguments.
func NewCall(spec *Spec) Call { return Call{spec: spec} }

// Failed returns a call that only reports err.
func Failed(err error) Call { return Call{err: err} }

// Spec returns the stage that is called.
func (c Call) Spec() *Spec { return c.spec }

// param finds a parameter by name.
func (c Call) param(name string) (Param, error) {
	if c.spec == nil {
		return Param{}, c.Check()
	}
	var names []string
	for _, p := range c.spec.Params {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	if names == nil {
		return Param{}, errors.New("it takes no parameters")
	}
	return Param{}, fmt.Errorf("unknown parameter %s (it takes %s)%s",
		Excerpt(name), strings.Join(names, ", "), Suggestion(name, names))
}

func (c Call) with(name string, v value, check func(Param) error) Call {
	p, err := c.param(name)
	if err == nil {
		err = check(p)
	}
	c.err = cmp.Or(c.err, err)
	values := map[string]value{}
	maps.Copy(values, c.values)
	values[p.Name] = v
	c.values = values
	return c
}

// WithNumber sets a numeric parameter.
func (c Call) WithNumber(name string, v float64) Call {
	return c.with(name, value{number: v}, func(p Param) error { return p.checkNumber(v) })
}

// WithCounts sets a level by its stored value.
func (c Call) WithCounts(name string, v float64) Call {
	return c.with(name, value{number: v, counts: true}, func(p Param) error {
		if p.Type != Level && p.Type != Fill {
			return fmt.Errorf("%s is no level, and so cannot be in counts", p.Name)
		}
		return p.checkNumber(v)
	})
}

// WithChoice sets a parameter that takes one of a few words.
func (c Call) WithChoice(name, choice string) Call {
	choice = strings.ToLower(choice)
	return c.with(name, value{text: choice}, func(p Param) error { return p.checkChoice(choice) })
}

// WithMatrix sets a matrix of weights, and the file it came from, if any.
func (c Call) WithMatrix(name string, m Matrix, file string) Call {
	own := make(Matrix, len(m))
	for y, row := range m {
		own[y] = slices.Clone(row)
	}
	return c.with(name, value{matrix: own, text: file}, func(p Param) error { return p.checkMatrix(own) })
}

// WithPicture sets a picture, and the name by which the chain knows it.
func (c Call) WithPicture(name string, picture image.Image, file string) Call {
	return c.with(name, value{picture: picture, text: file}, func(Param) error { return nil })
}

// WithBracket sets the chain in a Branch's brackets, or that a Preset stands for.
func (c Call) WithBracket(chain []Call) Call {
	c.bracket = chain
	return c
}

// Has reports whether the parameter was given.
func (c Call) Has(name string) bool {
	_, given := c.values[name]
	return given
}

// Number returns a numeric argument, or its default.
func (c Call) Number(name string) float64 {
	if v, given := c.values[name]; given {
		return v.number
	}
	p, _ := c.param(name)
	return p.Default
}

// Float returns a numeric argument as a kernel gets it.
func (c Call) Float(name string) float32 { return float32(c.Number(name)) }

// InCounts reports whether a level was given by its stored value.
func (c Call) InCounts(name string) bool { return c.values[name].counts }

// Stored returns a level as the samples of an image store it.
func (c Call) Stored(name string, of *graph.Node) float64 {
	if c.InCounts(name) {
		return c.Number(name)
	}
	return c.Number(name) * float64(of.Type.FullScale())
}

// Level returns a level as a stage sees it in an image. One outside the range of the
// image's type becomes the graph's suspect.
func (c Call) Level(name string, of *graph.Node) float32 {
	least, most := of.Type.Range()
	if stored := c.Stored(name, of); stored > most || stored < least && (name != "offset" || stored < -most) {
		given, scale := FormatNumber(c.Number(name)), float64(of.Type.FullScale())
		of.Suspect = fmt.Sprintf("%s has %s=%scounts, and %v samples run from %.0f to %.0f", c.spec.Name, name, given, of.Type, least, most)
		if !c.InCounts(name) && scale > 1 {
			of.Suspect = fmt.Sprintf("%s has %s=%s, and levels run from 0 to 1; write %[3]scounts for a stored level, of 0 to %.0f", c.spec.Name, name, given, most)
		}
	}
	if c.InCounts(name) {
		return c.Float(name) / of.Type.FullScale()
	}
	return c.Float(name)
}

// Int returns a whole-number argument.
func (c Call) Int(name string) int { return int(c.Number(name)) }

// Text returns a choice or a file's name.
func (c Call) Text(name string) string {
	if p, _ := c.param(name); !c.Has(name) && p.Type == Choice {
		return p.Choices[0]
	}
	return c.values[name].text
}

// Matrix returns a matrix argument, or nil.
func (c Call) Matrix(name string) Matrix { return c.values[name].matrix }

// Picture returns a picture argument, or nil.
func (c Call) Picture(name string) image.Image { return c.values[name].picture }

// Check reports the first bad argument of this call, leaving its bracket aside.
func (c Call) Check() error {
	if c.spec == nil {
		return cmp.Or(c.err, errors.New("a stage is the zero value, not one made by a constructor"))
	}
	err := c.err
	if err == nil && c.spec.Check != nil {
		err = c.spec.Check(c)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.spec.Name, err)
	}
	return nil
}

// String writes the call as a chain does, leaving out defaults.
func (c Call) String() string {
	if c.spec == nil {
		return "?"
	}
	if c.partial {
		return Chain(c.bracket).String()
	}
	text := c.spec.Name
	for i, p := range c.spec.Params {
		v, given := c.values[p.Name]
		argument := v.format(p)
		if !given || p.Unset == "" && argument == p.DefaultText() {
			continue
		}
		if i > 0 {
			argument = p.Name + "=" + argument
		}
		text += ":" + argument
	}
	if c.spec.Kind == Branch {
		text += "(" + Chain(c.bracket).String() + ")"
	}
	return text
}

const countsSuffix = "counts"

func (v value) format(p Param) string {
	switch {
	case v.counts:
		return FormatNumber(v.number) + countsSuffix
	case p.IsNumber() && v.text == "":
		return FormatNumber(v.number)
	case p.Type == Weights, p.Type == Transform:
		return v.matrix.String()
	case strings.ContainsAny(v.text, `,:()='"`) || v.text != strings.TrimSpace(v.text):
		return `"` + strings.ReplaceAll(v.text, `"`, `""`) + `"`
	default:
		return v.text
	}
}
