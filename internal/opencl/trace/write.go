package trace

import (
	"encoding/json"
	"fmt"
	"io"
)

// Opening is how every trace begins.
const Opening = `{"displayTimeUnit":"ms","traceEvents":[`

// Note says what the recording left out to keep to its limit, or is empty.
func (r *Recording) Note() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.dropped.spans+r.dropped.commands == 0 {
		return ""
	}
	return fmt.Sprintf("a trace keeps the first %d host spans and device commands, so this one lacks %d later spans and %d later commands",
		r.limit, r.dropped.spans, r.dropped.commands)
}

// Write stops the recording, and writes it with one event a line.
func (r *Recording) Write(w io.Writer) error {
	r.Stop()
	var t timeline
	t.addSpans(r.spans, r.length)
	t.addCommands(r.commands)
	if note := r.Note(); note != "" {
		t.events = append(t.events, event{
			Name: note, Category: "note", Phase: phaseInstant, Time: microseconds(r.length),
			Process: hostProcess, Thread: t.addThread(hostProcess, "left out"),
		})
	}
	before := Opening
	for _, e := range t.events {
		line, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s\n%s", before, line); err != nil {
			return err
		}
		before = ","
	}
	_, err := io.WriteString(w, "\n]}\n")
	return err
}
