package trace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// written returns a recording's events but for the names, and each track's name.
func written(t rapid.TB, r *Recording) (events []event, tracks map[int]string) {
	var text bytes.Buffer
	var file struct{ TraceEvents []event }
	if err := errors.Join(r.Write(&text), json.Unmarshal(text.Bytes(), &file)); err != nil {
		t.Fatal(err)
	}
	tracks = map[int]string{}
	for _, e := range file.TraceEvents {
		if e.Phase == phaseName {
			tracks[e.Thread] = e.Details.Name
		} else {
			events = append(events, e)
		}
	}
	return events, tracks
}

// tick makes the next moment of a recording differ from the last, on any clock.
func tick(r *Recording) { r.begun = r.begun.Add(-time.Millisecond) }

func TestSpansOfATrackNestHoweverTheyOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := Start(DefaultLimit)
		contexts, ends := []context.Context{context.Background()}, []func(){nothing}
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			tick(r)
			if i := rapid.IntRange(0, len(ends)-1).Draw(t, "span"); rapid.Bool().Draw(t, "end it") {
				ends[i]()
			} else {
				ctx, end := Nest(contexts[i], "span")
				contexts, ends = append(contexts, ctx), append(ends, end)
			}
		}
		events, _ := written(t, r)
		if len(events) != len(ends)-1 {
			t.Fatalf("%d events for %d spans", len(events), len(ends)-1)
		}
		for i, a := range events {
			for _, b := range events[i+1:] {
				if end := a.Time + *a.Duration; a.Thread == b.Thread && b.Time < end && b.Time+*b.Duration > end+1e-6 {
					t.Fatalf("the span from %v for %v sticks out of that from %v to %v", b.Time, *b.Duration, a.Time, end)
				}
			}
		}
	})
}

func TestConcurrentWorkTakesTheFirstFreeTrack(t *testing.T) {
	r := Start(DefaultLimit)
	_, endA := Apart(t.Context(), "file", "a")
	b, _ := Apart(t.Context(), "file", `b "<&>"`)
	tick(r)
	endA()
	Span(b, "read")()
	_, endC := Apart(t.Context(), "file", "c")
	endC()
	events, tracks := written(t, r)
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprint(tracks[e.Thread], ": ", e.Name, " ", e.Details.Unfinished))
	}
	if want := `file: a false; file 2: b "<&>" true; file 2: read false; file: c false`; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestDeviceTimesFollowTheHostsClockThroughDrift(t *testing.T) {
	const epoch, drift = 1_700_000_000_000_000_000, 1e-4 // a minute of that is 6 ms
	onDevice := func(host time.Duration) int64 { return epoch + int64(float64(host)*(1+drift)) }
	r, device := Start(DefaultLimit), &Device{Name: "drifter"}
	var starts []time.Duration
	for i := range 1200 {
		c := Enqueue(Command{Device: device, Queue: 1, Name: "k", Kernel: true})
		c.enqueued = time.Duration(i) * 50 * time.Millisecond
		queued := c.enqueued + time.Duration(i%3)*time.Millisecond // two calls in three are slow to reach the driver
		starts = append(starts, queued+time.Millisecond)
		c.End([4]int64{onDevice(queued), 0, onDevice(starts[i]), onDevice(starts[i]) + 7000}, nil)
	}
	events, _ := written(t, r)
	for i, start := range starts {
		if e := events[i]; math.Abs(e.Time-microseconds(start)) > drift*microseconds(alignmentWindow) || *e.Duration != 7 {
			t.Fatalf("command %d is at %v µs for %v, want %v for 7", i, e.Time, *e.Duration, microseconds(start))
		}
	}
}

func TestCommandsWithoutTimesAreMarksAndTheLimitIsNoted(t *testing.T) {
	r, c := Start(3), Command{Device: new(Device), Queue: 1, Name: "k"}
	Enqueue(c).End([4]int64{}, errors.New("lost"))
	Enqueue(c).End([4]int64{}, nil)
	late := Enqueue(c)
	Enqueue(c).End([4]int64{1, 2, 3, 4}, nil)
	r.Stop()
	late.End([4]int64{1, 2, 3, 4}, nil)
	events, _ := written(t, r)
	if len(events) != 4 || events[0].Details.Error != "lost" || events[1].Phase != phaseInstant || !events[2].Details.Unfinished ||
		!strings.HasSuffix(events[3].Name, "0 later spans and 1 later commands") {
		t.Errorf("got %+v", events)
	}
}

func TestNothingIsAllocatedWithoutARecording(t *testing.T) {
	ctx := t.Context()
	if n := testing.AllocsPerRun(10, func() { Span(ctx, "idle")() }); n != 0 || On() {
		t.Errorf("%v allocations, and On is %v", n, On())
	}
}
