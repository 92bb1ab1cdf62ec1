package fuse_test

import (
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/fuse"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/testing/chaintest"
	"github.com/clkit-go/clkit/internal/testing/record"
)

// kernelOf fuses the whole of a chain on 8-bit samples, whether or not that fits.
func kernelOf(t *testing.T, on target.Target, chain string, channels int) *fuse.Kernel {
	t.Helper()
	root := chaintest.Graph(t, chain, build.Request{Input: imageops.Shape{Width: 64, Height: 48, Channels: channels, Depth: imageops.Uint8}}).Root
	var circuit fuse.Circuit
	images := map[*graph.Node]graph.Image{}
	for _, n := range root.Nodes() {
		var in []graph.Image
		for _, from := range n.In {
			in = append(in, images[from])
		}
		if in == nil {
			images[n] = circuit.Load(n.Value, imageops.Uint8, nil, nil)
		} else {
			images[n] = n.Fused(in...)
		}
	}
	circuit.Store(images[root], imageops.Uint8)
	return fuse.New(on, &circuit)
}

// The files show what the generator writes, after the prelude that all kernels share.
func TestGeneratedKernels(t *testing.T) {
	for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.CPU} {
		on := device.Target("")
		source := strings.TrimPrefix(kernelOf(t, on, "gauss:1:2,sobel", 1).Program().Source, on.Prelude())
		record.Golden(t, "testdata/edges_"+device.Name+".txt", strings.Join(chaintest.Code(source), "\n")+"\n")
	}
}

func TestHaloIsTheSumOfTheWindowsOnTheLongestPath(t *testing.T) {
	for chain, want := range map[string]int{"invert": 0, "box:5": 2, "box:5,sobel,box:7": 6, "sobel,sub(box:9)": 4, "box:5,sub(sobel),sobel": 3} {
		for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.CPU} {
			if got := kernelOf(t, device.Target(""), chain, 1).Halo(); got != image.Pt(want, want) {
				t.Errorf("%s on %s has a halo of %v, want %d", chain, device.Name, got, want)
			}
		}
	}
}

func TestAKernelFitsUntilItOutgrowsTheDevice(t *testing.T) {
	for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.OtherGPU, chaintest.CPU} {
		var fits []bool
		for _, blurs := range []int{1, 2, 12} {
			fits = append(fits, kernelOf(t, device.Target(""), strings.Repeat("gauss,", blurs)+"lum", 3).Fits())
		}
		if !slices.Equal(fits, []bool{true, true, false}) {
			t.Errorf("on %s, 1, 2 and 12 blurs fit: %v", device.Name, fits)
		}
	}
}
