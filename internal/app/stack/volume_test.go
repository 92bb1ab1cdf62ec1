package stack_test

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func smallSlabs(t *testing.T) {
	usual := *stack.SlabBytes
	*stack.SlabBytes = 1
	t.Cleanup(func() { *stack.SlabBytes = usual })
}

func noisePages(n int, shape imageops.Shape) (pages []*imageops.Image) {
	all := codectest.Noise(shape.WithSlices(n))
	for z := range n {
		pages = append(pages, all.Slice(z))
	}
	return pages
}

func asVolumes(t *testing.T, job stack.Job) stack.Job {
	var err error
	job.Volumes, err = job.In.Volumes()
	codectest.Must(t, err)
	return job
}

// eachVolume returns the pages that come of running a job's pipeline on these volumes, each held whole.
func eachVolume(t *testing.T, job stack.Job, pages []*imageops.Image, spacing float64, volumes [][]int) []*imageops.Image {
	want := make([]*imageops.Image, len(pages))
	for _, indices := range volumes {
		whole := &imageops.Image{Shape: pages[0].WithSlices(len(indices))}
		whole.Spacing = spacing
		for _, i := range indices {
			whole.Pix = append(whole.Pix, pages[i].Pix...)
		}
		out, err := job.Runner.Apply(t.Context(), whole)
		codectest.Must(t, err)
		for z, i := range indices {
			want[i] = out.Slice(z)
		}
	}
	return want
}

func every(first, step, n int) (indices []int) {
	for i := range n {
		indices = append(indices, first+i*step)
	}
	return indices
}

func TestVolumesKeepTheOrderOfThePages(t *testing.T) {
	smallSlabs(t)
	pages := noisePages(80, imageops.Shape{Width: 7, Height: 5, Channels: 1, Depth: imageops.Uint16})
	backwards := `<OME><Image><Pixels DimensionOrder="XYZCT" SizeX="7" SizeY="5" SizeZ="80" SizeC="1" SizeT="1">`
	for z := range 80 {
		backwards += fmt.Sprintf(`<TiffData IFD="%d" FirstZ="%d"/>`, 79-z, z)
	}
	for _, c := range []struct {
		name, description string
		spacing           float64
		volumes           [][]int
	}{
		{"plain", "", 0, [][]int{every(0, 1, 80)}},
		{"ImageJ", "ImageJ=1\nimages=80\nchannels=2\nslices=20\nframes=2\nunit=micron\nspacing=2\n", 2,
			[][]int{every(0, 2, 20), every(1, 2, 20), every(40, 2, 20), every(41, 2, 20)}},
		{"time first", `{"shape": [40, 2, 5, 7], "axes": "ZTYX"}`, 0, [][]int{every(0, 2, 40), every(1, 2, 40)}},
		{"backwards", backwards + "</Pixels></Image></OME>", 0, [][]int{every(79, -1, 80)}},
	} {
		for _, chain := range []string{"gauss:1", "gauss:1,normalize"} { // the second holds a volume whole
			t.Run(c.name+" "+chain, func(t *testing.T) {
				job := asVolumes(t, newJob(t, chain, c.description, pages))
				job.LevelsByPage = true
				gives(t, job, eachVolume(t, job, pages, c.spacing, c.volumes))
			})
		}
	}
}

func TestVolumesShareTheirChannelsLevels(t *testing.T) {
	pages := rows(t, []uint8{10, 20}, []uint8{10, 30}, []uint8{10, 61}, []uint8{10, 10})
	job := asVolumes(t, newJob(t, "normalize", "ImageJ=1\nimages=4\nslices=2\nframes=2\n", pages))
	gives(t, job, rows(t, []uint8{0, 50}, []uint8{0, 100}, []uint8{0, 255}, []uint8{0, 0}))
	job.Project = stack.Max
	gives(t, job, rows(t, []uint8{0, 100}, []uint8{0, 255}))
}

func TestDyesInOnePageAreVolumesApart(t *testing.T) {
	smallSlabs(t)
	pages := noisePages(12, imageops.Shape{Width: 7, Height: 5, Channels: 2, Depth: imageops.Uint8, NoAlpha: true})
	p := parse(t, "box:3")
	job := asVolumes(t, stack.Job{In: open(t, write(t, imageio.Metadata{NoAlpha: true}, pages)), Pipeline: p, Runner: p.OnHost(), Format: imageio.TIFF})
	if !stack.HasDyes(job.In) {
		t.Fatal("the channels are not apart")
	}
	gives(t, job, eachVolume(t, job, pages, 0, [][]int{every(0, 1, 12)}))
}

// A furthest notes how far a file has been read.
type furthest struct {
	*bytes.Reader
	end atomic.Int64
}

func (f *furthest) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) >= 64*64 { // pixels, and no header
		f.end.Store(max(f.end.Load(), offset+int64(len(p))))
	}
	return f.Reader.ReadAt(p, offset)
}

func TestInterleavedVolumesStream(t *testing.T) {
	smallSlabs(t)
	pages := noisePages(200, imageops.Shape{Width: 128, Height: 128, Channels: 1, Depth: imageops.Uint8})
	file := &furthest{Reader: bytes.NewReader(write(t, imageio.Metadata{Description: "ImageJ=1\nimages=200\nchannels=2\nslices=100\n"}, pages))}
	in, err := imageio.NewReader(file)
	codectest.Must(t, err)
	p, written, ahead := parse(t, "box:3"), 0, 0
	job := asVolumes(t, stack.Job{In: in, Pipeline: p, Runner: p.OnHost(), Format: imageio.TIFF})
	job.OnPage = func() {
		written++
		ahead = max(ahead, int(file.end.Load())/len(pages[0].Pix)-written)
	}
	_, err = stack.Process(t.Context(), io.Discard, job)
	if err != nil || ahead < 2 || ahead > 10 {
		t.Errorf("got %v, with the input up to %d pages ahead of the output; want two slabs of 4 slices", err, ahead)
	}
}
