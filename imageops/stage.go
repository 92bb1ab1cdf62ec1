package imageops

import "github.com/clkit-go/clkit/internal/chain/stage"

// Stage is one step of a chain, with its parameters. It is an immutable value.
// Constructors never fail: a parameter out of range is reported by
// pipeline.New.
type Stage struct{ handle }

type handle = stage.Handle

func stageOf(c stage.Call) Stage { return Stage{c.Handle()} }

// With returns the stage with a numeric parameter set, by its name in a chain:
// Gaussian(1).With("radius", 2) is gauss:radius=2.
func (s Stage) With(name string, value float64) Stage {
	return stageOf(stage.CallOf(s).WithNumber(name, value))
}

// WithCounts returns the stage with a level set by its stored value, whatever the
// input's depth: Threshold(0).WithCounts("at", 500) is threshold:500counts.
func (s Stage) WithCounts(name string, value float64) Stage {
	return stageOf(stage.CallOf(s).WithCounts(name, value))
}

// WithChoice returns the stage with a parameter that takes a word set:
// Sobel().WithChoice("dir", "x") is sobel:dir=x.
func (s Stage) WithChoice(name, choice string) Stage {
	return stageOf(stage.CallOf(s).WithChoice(name, choice))
}

// String returns the stage as a chain writes it, without its defaults.
func (s Stage) String() string { return stage.CallOf(s).String() }

func call(spec *stage.Spec) Stage { return stageOf(stage.NewCall(spec)) }

// StageInfo describes a built-in stage.
type StageInfo struct {
	Name    string
	Aliases []string
	// Kind says what the stage reads to make a pixel: "point", "window", "rank",
	// "gather", "whole-image", "objects", "branch", "source" or "preset".
	Kind   string
	Help   string
	Params []ParamInfo
	// Operand says what goes in the stage's brackets, if it takes any.
	Operand string
	// Chain is what a preset stands for.
	Chain string
}

// ParamInfo describes a parameter of a stage, in words for people.
type ParamInfo struct {
	Name, Default, Range, Help string
}

// Catalog returns the built-in stages and presets, sorted by name.
func Catalog() []StageInfo {
	var catalog []StageInfo
	for _, spec := range stage.All() {
		info := StageInfo{
			Name: spec.Name, Aliases: append([]string(nil), spec.Aliases...),
			Kind: string(spec.Kind), Help: spec.Help, Chain: spec.Chain,
		}
		if spec.Kind == stage.Branch {
			info.Operand = "a chain, run on the original input unless it starts with this or file"
		}
		for _, p := range spec.Params {
			info.Params = append(info.Params, ParamInfo{Name: p.Name, Default: p.DefaultText(), Range: p.Range(), Help: p.Help})
		}
		catalog = append(catalog, info)
	}
	return catalog
}
