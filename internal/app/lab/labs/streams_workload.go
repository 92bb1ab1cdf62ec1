package labs

import (
	"fmt"
	"math"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

const (
	streamsJobs   = 8 // and the most queues
	streamsFactor = 747796405
)

// streamsJob is data that goes through the device by itself. Each has its own
// buffer, since a driver may order the commands on parts of one.
type streamsJob struct {
	in, out      *cl.Pinned[uint32]
	buffer       *cl.Buffer[uint32]
	values, want []uint32
}

// streamsCommand queues one step of a job.
type streamsCommand func(q *cl.Queue, job *streamsJob) *cl.Event

type streamsStep struct {
	name  string
	queue streamsCommand
}

// workload is independent jobs that all take the same steps.
type workload struct {
	s       *lab.Session
	program *cl.Program
	items   cl.Range
	queues  []*cl.Queue
	jobs    []*streamsJob
	rounds  int

	timed         []streamsStep
	before, after streamsCommand // outside the time; may be nil
}

// streamsRun is what the events say about one run of all the jobs.
type streamsRun struct {
	spans []lab.Span
	took  time.Duration // from the first start to the last end
	busy  time.Duration // the sum of the commands' times
}

// newWorkload makes jobs of n words each.
func newWorkload(s *lab.Session, n int) *workload {
	w := &workload{s: s, program: s.Program(), items: rangeOf(s, "advance", n), rounds: 1}
	for serial := range streamsJobs {
		job := &streamsJob{in: pinnedWords(s, n), out: pinnedWords(s, n), values: generate(s, n, func(i int) uint32 { return noiseAt(serial*n + i) })}
		s.Must(job.in.Use(s.Ctx, copyFrom(job.values)))
		job.buffer = lab.Must(cl.Upload(s.Ctx, s.Queue, job.values))
		s.Defer(job.buffer)
		queue := lab.Must(s.Device.NewQueue())
		s.Defer(queue)
		w.jobs, w.queues = append(w.jobs, job), append(w.queues, queue)
	}
	return w
}

func (w *workload) upload(q *cl.Queue, job *streamsJob) *cl.Event {
	return lab.Must(job.buffer.WritePinned(q, 0, job.in, job.in.Len()))
}

func (w *workload) launch(q *cl.Queue, job *streamsJob) *cl.Event {
	return lab.Must(w.program.Launch(q, "advance", w.items, job.buffer, streamsFactor, w.rounds))
}

func (w *workload) download(q *cl.Queue, job *streamsJob) *cl.Event {
	return lab.Must(job.buffer.DownloadPinned(q, 0, job.out, job.out.Len()))
}

// fastest times a command that has the device to itself.
func (w *workload) fastest(command streamsCommand) time.Duration {
	once := func() time.Duration { return lab.Must(command(w.s.Queue, w.jobs[0]).Duration(w.s.Ctx)) }
	return max(min(once(), once(), once()), 1)
}

// calibrate makes a launch take about as long as the target.
func (w *workload) calibrate(target time.Duration) {
	if w.s.Scale == lab.Tiny {
		w.rounds = 3
		return
	}
	limit := 1 << 22
	if w.s.Info.Kind == cl.Emulator {
		limit = 1 << 12 // some cut long loops short
	}
	took := w.fastest(w.launch)
	for ; took < target && w.rounds < limit; took = w.fastest(w.launch) {
		w.rounds *= 2
	}
	if took > target {
		w.rounds = int(math.Ceil(float64(w.rounds) * target.Seconds() / took.Seconds()))
	}
}

// expect works out the answers after so many launches. Any number of steps
// x×factor + 1 comes to one multiplication and one addition.
func (w *workload) expect(launches int) {
	times, plus := uint32(1), uint32(0)
	for range launches * w.rounds {
		times, plus = times*streamsFactor, plus*streamsFactor+1
	}
	for _, job := range w.jobs {
		job.want = generate(w.s, len(job.values), func(i int) uint32 { return job.values[i]*times + plus })
	}
}

func (w *workload) clearResults() {
	for _, job := range w.jobs {
		w.s.Must(job.out.Use(w.s.Ctx, clearWords))
	}
}

func (w *workload) check() error {
	for i, job := range w.jobs {
		if err := job.out.Use(w.s.Ctx, compareWith(job.want)); err != nil {
			return fmt.Errorf("job %d: %w", i+1, err)
		}
	}
	return nil
}

// run deals the jobs out to the queues in turn, and waits for them all.
func (w *workload) run(order string, queues int) (run streamsRun) {
	w.untimed(w.before)
	for i := range len(w.jobs) * len(w.timed) {
		job, step := i/len(w.timed), i%len(w.timed)
		if order == breadthFirst {
			step, job = i/len(w.jobs), i%len(w.jobs)
		}
		event := w.timed[step].queue(w.queues[job%queues], w.jobs[job])
		run.spans = append(run.spans, lab.Span{Lane: fmt.Sprint("queue ", job%queues+1), Kind: w.timed[step].name, Event: event})
	}
	first, last := time.Duration(math.MaxInt64), time.Duration(math.MinInt64)
	for _, span := range run.spans {
		times := lab.Must(span.Event.Times(w.s.Ctx))
		first, last = min(first, times.Start), max(last, times.End)
		run.busy += times.End - times.Start
	}
	run.took = max(last-first, 1)
	w.untimed(w.after)
	return run
}

func (w *workload) untimed(command streamsCommand) {
	if command == nil {
		return
	}
	for _, job := range w.jobs {
		command(w.s.Queue, job)
	}
	w.s.Must(w.s.Queue.Finish(w.s.Ctx))
}
