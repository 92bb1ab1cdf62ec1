package fft

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// along applies f to every line of an axis, which then has the length n.
func along(values []complex128, shape []int, axis, n int, f func(line []complex128, k int) complex128) []complex128 {
	outer, inner := product(shape[:axis]), product(shape[axis+1:])
	out, line := make([]complex128, outer*n*inner), make([]complex128, shape[axis])
	for o := range outer {
		for i := range inner {
			for j := range line {
				line[j] = values[(o*len(line)+j)*inner+i]
			}
			for k := range n {
				out[(o*n+k)*inner+i] = f(line, k)
			}
		}
	}
	shape[axis] = n
	return out
}

// byDefinition does the job in float64.
func byDefinition(job Job, src []float32) (want []float64) {
	shape := slices.Clone(job.Shape)
	values := make([]complex128, product(shape))
	for i := range values {
		if job.Real > 0 && !job.Inverse {
			values[i] = complex(float64(src[i]), 0)
		} else {
			values[i] = at(src, i)
		}
	}
	for i, axis := range job.Axes {
		n, kept := shape[axis], shape[axis]
		if halved := job.Real > 0 && i == len(job.Axes)-1; halved && job.Inverse {
			n, kept = job.Real, job.Real
			values = along(values, shape, axis, n, func(line []complex128, k int) complex128 {
				if min(k, n-k) >= len(line) {
					return 0
				} else if 2*k > n {
					return cmplx.Conj(line[n-k])
				}
				return line[k]
			})
		} else if halved {
			kept = n/2 + 1
		}
		roots := make([]complex128, n)
		for k := range roots {
			if roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n)); job.Inverse {
				roots[k] = cmplx.Conj(roots[k]) / complex(float64(n), 0)
			}
		}
		values = along(values, shape, axis, kept, func(line []complex128, k int) (sum complex128) {
			turn := 0
			for _, z := range line {
				sum += z * roots[turn]
				if turn += k; turn >= n {
					turn -= n
				}
			}
			return sum
		})
	}
	for _, z := range values {
		if want = append(want, real(z)); job.Real == 0 || !job.Inverse {
			want = append(want, imag(z))
		}
	}
	return want
}

func noise(job Job) []float32 {
	random, floats := rand.New(rand.NewPCG(1, 2)), make([]float32, 2*product(job.Shape))
	for i := range floats {
		floats[i] = float32(random.NormFloat64())
	}
	if job.Real > 0 && !job.Inverse {
		return floats[:len(floats)/2]
	}
	return floats
}

// expectNear bounds the error's root mean square, relative to the result's. SciPy's is 1e-7 to 3e-7.
func expectNear[T float32 | float64](t *testing.T, job Job, got []float32, want []T) {
	t.Helper()
	var errors, squares float64
	for i, w := range want {
		d := float64(got[i]) - float64(w)
		errors, squares = errors+d*d, squares+float64(w)*float64(w)
	}
	if relative := math.Sqrt(errors / squares); !(relative <= 3.5e-7) {
		t.Errorf("%+v is off by %.3g", job, relative)
	}
}

func onDevice(ctx context.Context, t *testing.T, dev *cl.Device, job Job, src []float32, floats int) []float32 {
	t.Helper()
	q, got := dev.Queue(), make([]float32, floats)
	in, out := cltest.Guarded[float32](t, q, len(src)), cltest.Guarded[float32](t, q, floats)
	must(t, in.Write(ctx, q, src))
	var tables Tables
	defer tables.Close()
	_, err := tables.Enqueue(ctx, q, out, in, job)
	must(t, err)
	must(t, out.Download(ctx, q, got))
	return got
}

func check(t *testing.T, dev *cl.Device, settings schedule.Settings, jobs ...Job) {
	t.Helper()
	for _, job := range jobs {
		src := noise(job)
		want := byDefinition(job, src)
		expectNear(t, job, onDevice(schedule.With(t.Context(), settings), t, dev, job, src, len(want)), want)
	}
}

// everyKind returns the four transforms of a shape.
func everyKind(shape []int, axes ...int) []Job {
	last, half := axes[len(axes)-1], slices.Clone(shape)
	half[last] = shape[last]/2 + 1
	return []Job{{shape, axes, false, 0}, {shape, axes, true, 0}, {shape, axes, false, shape[last]}, {half, axes, true, shape[last]}}
}

func manyJobs() (jobs []Job) {
	for n := 1; n <= 70; n++ {
		jobs = slices.Concat(jobs, everyKind([]int{9, n}, 1), everyKind([]int{2, n, 9}, 1))
	}
	return slices.Concat(jobs, everyKind([]int{3, 1024}, 1), everyKind([]int{1001}, 0), everyKind([]int{1021, 2}, 0),
		everyKind([]int{6, 17, 16}, 0, 1, 2), everyKind([]int{6, 5, 16}, 2, 0),
		[]Job{{[]int{3, 4}, []int{1}, true, 20}, {[]int{3, 40}, []int{1}, true, 9}, {[]int{3, 4}, nil, false, 0}})
}

func TestGoForm(t *testing.T) {
	var tables Tables
	for _, job := range append(manyJobs(), Job{Shape: []int{3 * 4096}, Axes: []int{0}}) {
		src := noise(job)
		want := byDefinition(job, src)
		got := make([]float32, len(want))
		must(t, tables.InGo(t.Context(), got, src, job))
		expectNear(t, job, got, want)
	}
}

func TestCPUSchedule(t *testing.T) { check(t, cltest.Device(t), "schedule=cpu", manyJobs()...) }

// Each length is a program, so there are few: rows, and a strided axis in two passes.
var gpuJobs = slices.Concat(everyKind([]int{3, 1024}, 1)[:2], everyKind([]int{3, 2048}, 1)[2:],
	[]Job{{Shape: []int{2, 1280, 3}, Axes: []int{1}, Inverse: true}})

func TestGPUSchedule(t *testing.T) {
	check(t, cltest.Device(t), "schedule=gpu", gpuJobs...)
	if cltest.Full() {
		for _, n := range []int{2, 13, 17, 48, 1000, 1001, 4096, 8192} {
			check(t, cltest.Device(t), "schedule=gpu", everyKind([]int{3, n}, 1)[0], everyKind([]int{n, 3}, 0)[3])
		}
	}
}

func TestGPUScheduleHasNoRaces(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		check(t, dev, "schedule=gpu", gpuJobs[0], gpuJobs[3], Job{Shape: []int{5, 2 * 3 * 13}, Axes: []int{1}}, Job{Shape: []int{19, 3}, Axes: []int{0}, Real: 19})
		check(t, dev, "schedule=gpu,fft.points=512", Job{Shape: []int{1280}, Axes: []int{0}})
	})
}

// These are too long for the definition, so the Go form judges them.
func TestLongTransforms(t *testing.T) {
	kinds, jobs := []schedule.Kind{schedule.CPU}, slices.Concat(everyKind([]int{1 << 17}, 0), everyKind([]int{10007, 3}, 0))
	if cltest.Full() {
		kinds, jobs = append(kinds, schedule.GPU), append(jobs, Job{Shape: []int{3 << 21}, Axes: []int{0}})
	}
	for _, job := range jobs {
		steps, src := plan(job, func(int, bool) bool { return true }), noise(job)
		want := make([]float32, steps[len(steps)-1].floats())
		must(t, new(Tables).InGo(t.Context(), want, src, job))
		for _, kind := range kinds {
			t.Run(fmt.Sprint(kind), func(t *testing.T) {
				expectNear(t, job, onDevice(schedule.Force(t.Context(), kind), t, cltest.Device(t), job, src, len(want)), want)
			})
		}
	}
}

func TestLongLaunchesAreCut(t *testing.T) {
	dev := cltest.Cutting(t, 100)
	cltest.CheckCuts(t, func(scale int) { check(t, dev, "schedule=cpu", everyKind([]int{4096 * scale, 16}, 1)[2]) })
	check(t, dev, "schedule=gpu", Job{Shape: []int{21, 1024}, Axes: []int{1}})
}

func TestTablesOfEarlierJobsAreBounded(t *testing.T) {
	var c cache[int]
	dropped := 0
	for n := keptBytes / 6; dropped == 0 && len(c.values) < 4; n += 2 {
		steps := []step{{table: table{pairWeights, n, 0}}}
		must(t, c.load(t.Context(), steps, goRadix, func([]float32) (int, error) { return n, nil }, func(int) { dropped++ }))
	}
	if dropped != 1 || len(c.values) != 2 {
		t.Errorf("%d tables were dropped, and %d kept", dropped, len(c.values))
	}
}
