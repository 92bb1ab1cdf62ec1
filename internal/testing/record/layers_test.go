package record

import (
	"slices"
	"strings"
	"testing"
)

// A layer is the packages under some folders, and what they may import: each other, and
// the layers beneath, with all that lies beneath those.
type layer struct {
	name, folders, beneath string
}

// layers is the drawing in docs/internals/architecture.md. A package belongs to the first
// layer that has its folder; a folder that ends in a slash stands for those below it too.
var layers = []layer{
	{"base", "internal/base/", ""},
	{"opencl", "internal/opencl/", "base"},
	{"cl", "cl", "opencl"},
	{"compute", "internal/compute/", "cl"},

	{"graph", "internal/chain/graph internal/chain/region internal/chain/stage internal/chain/rank internal/chain/objects internal/chain/levels internal/chain/local", "base"},
	{"imageops", "imageops", "graph"},
	{"units", "internal/chain/units", "imageops"},
	{"format", "internal/format/", "units"},
	{"imageio", "imageio", "format"},

	{"chain", "internal/chain/", "compute units"},
	{"devicecodec", "internal/devicecodec/", "compute imageio"},
	{"pipeline", "pipeline", "chain devicecodec"},

	{"lazy", "internal/array/lazy internal/array/along", "kernels"},
	{"array", "internal/array/", "compute"},
	{"kernels", "kernels", "array"},
	{"terrain", "terrain", "array"},
	{"nd", "nd", "lazy format"},
	{"bridges", "nd/", "nd pipeline"},

	{"app", "internal/app/ cmd/", "imageio terrain bridges"},
	{"outside", "internal/testing/ internal/tools/ examples/ bench/", "app"},
}

func layerOf(importPath string) (layer, bool) {
	path := strings.TrimPrefix(importPath, Module+"/")
	i := slices.IndexFunc(layers, func(l layer) bool {
		return slices.ContainsFunc(strings.Fields(l.folders), func(folder string) bool {
			return path == folder || strings.HasSuffix(folder, "/") && strings.HasPrefix(path, folder)
		})
	})
	if i < 0 {
		return layer{}, false
	}
	return layers[i], true
}

func (l layer) reaches(other layer) bool {
	return l == other || slices.ContainsFunc(layers, func(next layer) bool {
		return slices.Contains(strings.Fields(l.beneath), next.name) && next.reaches(other)
	})
}

func mayImport(importer, imported string) bool {
	from, _ := layerOf(importer)
	to, known := layerOf(imported)
	return known && from.reaches(to)
}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, p := range List(t, Module+"/...") {
		if _, known := layerOf(p.ImportPath); !known {
			t.Errorf("%s belongs to no layer", p.ImportPath)
		}
		for _, imported := range p.Imports {
			if strings.HasPrefix(imported, Module) && !mayImport(p.ImportPath, imported) {
				t.Errorf("%s imports %s, which is not beneath it", p.ImportPath, imported)
			}
		}
	}
	for importer, imported := range map[string]string{
		"imageio": "cl", "pipeline": "internal/app/stack", "internal/chain/graph": "internal/chain/plan", "kernels": "imageops", "nd": "pipeline",
		"cl": "internal/testing/cltest",
	} {
		if mayImport(importer, imported) {
			t.Errorf("the layers would let %s import %s", importer, imported)
		}
	}
}
