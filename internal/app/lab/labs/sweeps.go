package labs

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// timeGoForm runs and times one of the library's Go forms as the problem's
// "Go, one core". Left to itself, it would use all cores.
func timeGoForm(s *lab.Session, p *lab.Problem, form func() error) *lab.Row {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	return p.Go(func() { s.Must(form()) })
}

// leaveOut ends a variant's part in a rising sweep, with a row that says why.
func leaveOut(s *lab.Session, variant string, at lab.Parameter, why string) {
	if slices.ContainsFunc(s.Rows(variant), func(r *lab.Row) bool { return r.Status == lab.Skipped }) {
		return
	}
	row := s.Add(variant, at)
	row.Status, row.Detail = lab.Skipped, why+", so its sweep ends there"
}

// measureIfQuick measures a variant in a rising sweep over size, unless its time
// at the size before says that it would be slow. Its time grows as size^power.
func measureIfQuick(s *lab.Session, p *lab.Problem, size int, power float64, v lab.Variant) {
	limit := lab.Pick(s, math.Inf(1), 0.08, 0.5, 0.2) // in seconds
	if earlier := s.Rows(v.Name); len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		if last.Status == lab.Skipped {
			return
		}
		if expected := last.Get(lab.Time) * math.Pow(float64(size)/last.At.Value, power); expected > limit {
			leaveOut(s, v.Name, lab.At(size), fmt.Sprintf("going by the size before, a run could take %s", lab.Time.Format(expected)))
			return
		}
	}
	p.Measure(v)
}

// rowsAt returns the rows so far at one value of the sweep.
func rowsAt(s *lab.Session, value int) []*lab.Row {
	return slices.DeleteFunc(s.Rows(), func(r *lab.Row) bool { return !r.At.Valid || r.At.Value != float64(value) })
}

// expectAtLargest is [lab.Session.Expect] at the last value of the sweep at which
// both variants ran.
func expectAtLargest(s *lab.Session, faster, slower, reason string) {
	others := s.Rows(slower)
	for _, row := range slices.Backward(s.Rows(faster)) {
		if i := slices.IndexFunc(others, func(other *lab.Row) bool { return other.OK() && other.At == row.At }); i >= 0 && row.OK() {
			s.Expect(row, others[i], reason)
			return
		}
	}
}

// spareEmulator has the library run its kernels for CPUs in an emulator's tiny run.
// Those for GPUs have large tiles, and an emulator pays for every idle work-item.
func spareEmulator(s *lab.Session) {
	if s.Info.Kind == cl.Emulator && s.Scale == lab.Tiny {
		s.Ctx = schedule.Force(s.Ctx, schedule.CPU)
	}
}

// bySchedule returns the library's common files, and that of the schedule which runs here.
func bySchedule(s *lab.Session, cpu, gpu string, common ...string) []string {
	if s.IsCPU() {
		return append(common, cpu)
	}
	return append(common, gpu)
}
