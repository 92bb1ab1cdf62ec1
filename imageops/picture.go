package imageops

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Picture returns a second picture, to stand first in a branch:
// Sub(Picture("dark.tif", dark)) is sub(file:dark.tif). The name serves only
// errors and [Stage.String]; no file is opened. img must not change afterwards.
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
	}},
	Check: func(c stage.Call) error {
		if !c.Has("path") {
			return errors.New("it needs the name of a picture, as in file:dark.tif")
		}
		return nil
	},
	Build: func(c stage.Call, _ ...*graph.Node) (*graph.Node, error) {
		img, err := FromImage(c.Picture("path"))
		if err != nil {
			return nil, err
		}
		node := &graph.Node{Label: c.Text("path"), Width: img.Width, Height: img.Height, Channels: img.Channels, Picture: img, Peak: 1}
		if img.Depth == Float32 {
			node.Peak = math.Inf(1)
		}
		return node, nil
	},
})
