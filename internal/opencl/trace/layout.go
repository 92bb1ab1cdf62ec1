package trace

import (
	"fmt"
	"slices"
	"time"
)

// An event is an element of traceEvents. Its times are in microseconds.
type event struct {
	Name     string   `json:"name"`
	Category string   `json:"cat,omitempty"`
	Phase    string   `json:"ph"`
	Time     float64  `json:"ts"`
	Duration *float64 `json:"dur,omitempty"`
	Process  int      `json:"pid"`
	Thread   int      `json:"tid"`
	Details  details  `json:"args,omitzero"`
}

type details struct {
	Name       string  `json:"name,omitempty"` // of a process or thread
	Bytes      int     `json:"bytes,omitempty"`
	Rate       float64 `json:"gb_per_second,omitempty"`
	Global     []int   `json:"global,omitempty"`
	Group      []int   `json:"group,omitempty"`
	Waited     float64 `json:"waited_us,omitempty"` // from the enqueue to the start
	Unfinished bool    `json:"unfinished,omitempty"`
	Error      string  `json:"error,omitempty"`
}

// The phases of the format that are used here.
const (
	phaseSpan    = "X"
	phaseInstant = "i"
	phaseName    = "M"
)

const hostProcess = 1

func microseconds(d time.Duration) float64 { return float64(d) / 1000 }

func (e *event) cover(start, end time.Duration) {
	e.Phase, e.Time, e.Duration = phaseSpan, microseconds(start), new(microseconds(end-start))
}

// A timeline is a list of events, with names for the tracks on which they lie.
type timeline struct {
	events  []event
	threads int
}

func (t *timeline) nameProcess(process int, name string) {
	t.events = append(t.events, event{Name: "process_name", Phase: phaseName, Process: process, Details: details{Name: name}})
}

// addThread returns a number that no other track has, in any process.
func (t *timeline) addThread(process int, name string) int {
	t.threads++
	t.events = append(t.events, event{Name: "thread_name", Phase: phaseName, Process: process, Thread: t.threads, Details: details{Name: name}})
	return t.threads
}

// A track is a row of the host's spans. Viewers want those of one row to nest.
type track struct {
	thread int
	open   []*span // the outermost first
}

// innermost returns the span under which one that starts now would lie, or nil.
func (t *track) innermost(now time.Duration) *span {
	for ; len(t.open) > 0; t.open = t.open[:len(t.open)-1] {
		if last := t.open[len(t.open)-1]; last.end > now {
			return last
		}
	}
	return nil
}

// addSpans puts each span directly under its parent if it fits there, and else
// on the first empty track of its group. That is decided here, afterwards,
// because a span may outlast its parent.
func (t *timeline) addSpans(spans []*span, length time.Duration) {
	t.nameProcess(hostProcess, "host")
	groups := map[string][]*track{}
	for _, s := range spans {
		if !s.ended {
			s.end = length
		}
		tracks := groups[s.group]
		i := slices.IndexFunc(tracks, func(k *track) bool {
			return s.parent != nil && k.innermost(s.start) == s.parent && s.end <= s.parent.end
		})
		if i < 0 {
			i = slices.IndexFunc(tracks, func(k *track) bool { return k.innermost(s.start) == nil })
		}
		if i < 0 {
			name := s.group
			if i = len(tracks); i > 0 {
				name = fmt.Sprint(name, " ", i+1)
			}
			tracks = append(tracks, &track{thread: t.addThread(hostProcess, name)})
			groups[s.group] = tracks
		}
		tracks[i].open = append(tracks[i].open, s)
		e := event{Name: s.name, Category: "host", Process: hostProcess, Thread: tracks[i].thread, Details: details{Unfinished: !s.ended}}
		e.cover(s.start, s.end)
		t.events = append(t.events, e)
	}
}

// addCommands makes a process of each device, and a track of each queue.
func (t *timeline) addCommands(commands []*Command) {
	type queue struct {
		device *Device
		number int
	}
	processes, threads, busyUntil := map[*Device]int{}, map[queue]int{}, map[queue]time.Duration{}
	offsets := clockOffsets(commands)
	for _, c := range commands {
		if processes[c.Device] == 0 {
			processes[c.Device] = hostProcess + 1 + len(processes)
			t.nameProcess(processes[c.Device], c.Device.Name)
		}
		q := queue{c.Device, c.Queue}
		if threads[q] == 0 {
			threads[q] = t.addThread(processes[c.Device], fmt.Sprint("queue ", c.Queue))
		}
		e := c.event()
		e.Process, e.Thread = processes[c.Device], threads[q]
		if c.timed() {
			// A queue does one thing at a time, even where the offset steps back.
			start := max(time.Duration(c.times[2])+offsets[c.window()], busyUntil[q], c.enqueued)
			busyUntil[q] = start + time.Duration(c.times[3]-c.times[2])
			e.cover(start, busyUntil[q])
		}
		t.events = append(t.events, e)
	}
}

// event describes the command as a mark where it was enqueued, which is all that
// can be shown of one that has no times.
func (c *Command) event() event {
	e := event{
		Name: c.Name, Category: "queue", Phase: phaseInstant, Time: microseconds(c.enqueued),
		Details: details{Bytes: c.Bytes, Global: c.Global, Group: c.Group, Unfinished: !c.ended},
	}
	if c.Kernel {
		e.Category = "kernel"
	} else if c.Bytes > 0 {
		e.Category = "transfer"
	}
	if c.err != nil {
		e.Details.Error = c.err.Error()
	}
	if c.timed() {
		e.Details.Waited = microseconds(time.Duration(c.times[2] - c.times[0]))
		if took := c.times[3] - c.times[2]; took > 0 {
			e.Details.Rate = float64(c.Bytes) / float64(took)
		}
	}
	return e
}
