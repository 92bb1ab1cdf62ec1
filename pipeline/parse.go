package pipeline

import (
	"errors"
	"fmt"
	"image"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/stage"
	"github.com/clkit-go/clkit/internal/format/table"
)

// Parse returns the pipeline that a chain such as "gauss:2,mul(median:5)"
// describes. Commas separate stages and colons parameters, whose names may be
// left out while they are in order. Spaces and letter case do not matter.
//
// A mistake in the text is a [*SyntaxError]. Parse opens no file unless an
// option gives it a way to, and nothing of the text reaches a compiler, so a
// chain may come from untrusted hands.
func Parse(chain string, options ...ParseOption) (*Pipeline, error) {
	var parser stage.Parser
	for _, option := range options {
		if option.apply != nil {
			option.apply(&parser)
		}
	}
	for _, c := range parser.Extra {
		if err := c.Check(); err != nil {
			return nil, fmt.Errorf("%w: %w", cl.ErrArgument, err)
		}
	}
	calls, err := parser.Parse(chain)
	if mistake, ok := errors.AsType[*stage.SyntaxError](err); ok {
		start, end := wholeCharacters(chain, mistake.Offset, mistake.Offset+mistake.Length)
		return nil, &SyntaxError{Chain: chain, Offset: start, Length: end - start, Message: mistake.Error()}
	}
	if err != nil {
		return nil, err
	}
	if err := calls.Check(); err != nil {
		return nil, err
	}
	return newPipeline(calls), nil
}

// wholeCharacters fits a span of bytes to the text, and to its characters.
func wholeCharacters(text string, start, end int) (int, int) {
	start, end = min(start, len(text)), min(end, len(text))
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return start, end
}

// ParseOption widens what [Parse] accepts.
type ParseOption struct{ apply func(*stage.Parser) }

// WithImageReader lets a chain name second pictures, as in sub(file:dark.tif).
// Parse calls read once for each name; it may hand the name to imageio.Load.
func WithImageReader[I image.Image](read func(name string) (I, error)) ParseOption {
	if read == nil {
		return ParseOption{}
	}
	return ParseOption{func(p *stage.Parser) {
		p.ReadImage = func(name string) (image.Image, error) {
			img, err := read(name)
			if err != nil {
				return nil, err
			}
			return imageops.FromImage(img)
		}
	}}
}

// WithFileReader lets a chain name files of weights, as in conv:file=w.txt.
// Parse calls read once for each name; os.ReadFile will do.
func WithFileReader(read func(name string) ([]byte, error)) ParseOption {
	if read == nil {
		return ParseOption{}
	}
	return ParseOption{func(p *stage.Parser) {
		p.ReadWeights = func(name string) (stage.Matrix, error) {
			data, err := read(name)
			if err != nil {
				return nil, err
			}
			if len(data) > stage.MaxWeightsFile {
				return nil, fmt.Errorf("%s is past the limit of %d bytes for a file of weights", name, stage.MaxWeightsFile)
			}
			weights, err := table.ReadWeights(data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return weights, nil
		}
	}}
}

// WithStages lets a chain name your own stages, which hide built-in ones of
// the same names.
func WithStages(stages ...imageops.Stage) ParseOption {
	return ParseOption{func(p *stage.Parser) { p.Extra = append(p.Extra, chainOf(stages)...) }}
}

// SyntaxError is a mistake in a chain: an unknown name, a parameter out of
// range, or a limit passed.
type SyntaxError struct {
	Chain          string
	Offset, Length int // the place in Chain, in bytes; it is empty at the end
	Message        string
}

func (e *SyntaxError) Error() string {
	before, _, _ := e.split()
	return fmt.Sprintf("chain, at character %d: %s", utf8.RuneCountInString(before)+1, e.Message)
}

// Pointer returns two lines: the chain, or the part of it around the mistake,
// and carets under the place.
func (e *SyntaxError) Pointer() string {
	const context = 36
	b, p, a := e.split()
	before, place, after := printable(b), printable(p), printable(a)
	if len(before) > context {
		before = append([]rune("…"), before[len(before)-context:]...)
	}
	if len(place) > context {
		place, after = place[:context], []rune("…")
	}
	if len(after) > context {
		after = append(after[:context], '…')
	}
	return string(before) + string(place) + string(after) + "\n" +
		strings.Repeat(" ", len(before)) + strings.Repeat("^", max(len(place), 1))
}

func (e *SyntaxError) split() (before, place, after string) {
	start := min(max(e.Offset, 0), len(e.Chain))
	end := min(start+max(e.Length, 0), len(e.Chain))
	return e.Chain[:start], e.Chain[start:end], e.Chain[end:]
}

// printable keeps line breaks and escape codes from moving the carets.
func printable(text string) []rune {
	runes := []rune(text)
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = ' '
		}
	}
	return runes
}
