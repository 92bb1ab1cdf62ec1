package imageops

import "github.com/clkit-go/clkit/internal/chain/stage"

// Paint returns the preset that gives a photo a painted look.
func Paint() Stage { return preset(paintSpec) }

// Edges returns the preset that draws a photo's edges, white on black.
func Edges() Stage { return preset(edgesSpec) }

// Denoise returns the preset that removes specks and grain.
func Denoise() Stage { return preset(denoiseSpec) }

var (
	paintSpec = registerPreset("paint", "a painted look: dabs of colour inside soft outlines",
		"median:5,gauss,sobel,lum,gain:-0.5:1.05,clamp,mul(scatter,median:5,median:5,sharpen:1.5:1.2),gain:1.04")
	edgesSpec = registerPreset("edges", "clean edges, white on black",
		"median,gauss,sobel,lum,gain:1.1:-0.05,clamp")
	denoiseSpec = registerPreset("denoise", "removes specks and grain, and keeps edges",
		"median,gauss:0.8,sharpen:1.5:0.5")
)

func registerPreset(name, help, chain string) *stage.Spec {
	return stage.Register(&stage.Spec{Name: name, Kind: stage.Preset, Help: help, Chain: chain})
}

func preset(spec *stage.Spec) Stage {
	chain, err := stage.Parser{}.Parse(spec.Name)
	if err != nil {
		return stageOf(stage.Failed(err))
	}
	return stageOf(chain[0])
}
