package imageops

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Picture returns a second picture, to stand first in a branch:
// Sub(Picture("dark.tif", dark)) is sub(file:dark.tif). The name serves only
// errors and [Stage.String]; no file is opened. img must not change afterwards.
// WithChoice("units", "counts") or "fraction" says what its floats mean: see [Units].
func Picture(name string, img image.Image) Stage {
	converted, err := FromImage(img)
	if err != nil {
		return stageOf(stage.Failed(fmt.Errorf("the picture %s: %w", name, err)))
	}
	return stageOf(stage.NewCall(fileSpec).WithPicture("path", converted, name))
}

var fileSpec = stage.Register(&stage.Spec{
	Name: "file", Kind: stage.Source,
	Help: "a second picture, first in brackets: sub(file:dark.tif)",
	Params: []stage.Param{{
		Name: "path", Type: stage.PictureFile, Unset: "required",
		Help: "in quotes if it has commas, colons or brackets",
	}, {
		Name: "units", Type: stage.Choice, Choices: unitsNames,
		Help: "what its floats mean beside 8 or 16 bits; auto tells from their values",
	}},
	Check: func(c stage.Call) error {
		if !c.Has("path") {
			return errors.New("it needs the name of a picture, as in file:dark.tif")
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		img, err := FromImage(c.Picture("path"))
		if err != nil {
			return nil, err
		}
		return in[0].Scope.Picture(c.Text("path"), img, graph.Units(slices.Index(unitsNames, c.Text("units")))), nil
	},
})

// This returns the image so far, to stand first in a branch, which otherwise starts from
// the original input: Sub(This(), Box(31)) is sub(this,box:31).
func This() Stage { return call(thisSpec) }

var thisSpec = stage.Register(&stage.Spec{
	Name: "this", Kind: stage.Source,
	Help:  "the image so far, first in brackets: gauss,sub(this,box:31)",
	Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) { return in[0], nil },
})
