package cli

import (
	"strings"
	"sync"
	"unicode"
)

// namedWarnings is how many files are named for one kind of warning.
const namedWarnings = 3

// A warningCounter keeps a warning that holds for a thousand files to a few lines.
type warningCounter struct {
	con   *console
	mutex sync.Mutex
	kinds []*warningKind // in the order of their first files
	byKey map[string]*warningKind
}

type warningKind struct {
	example string
	files   int
}

func newWarningCounter(con *console) *warningCounter {
	return &warningCounter{con: con, byKey: map[string]*warningKind{}}
}

// add takes warnings that differ only in their numbers to be of one kind.
func (w *warningCounter) add(path, message string) {
	key := strings.Join(strings.FieldsFunc(message, unicode.IsDigit), "#")
	w.mutex.Lock()
	defer w.mutex.Unlock()
	kind := w.byKey[key]
	if kind == nil {
		kind = &warningKind{example: message}
		w.byKey[key], w.kinds = kind, append(w.kinds, kind)
	}
	if kind.files++; kind.files <= namedWarnings {
		w.con.note("warning: %s: %s", path, message)
	}
}

// close counts the files that were not named.
func (w *warningCounter) close() {
	for _, kind := range w.kinds {
		if more := kind.files - namedWarnings; more > 0 {
			w.con.note("warning: likewise for %s, which --json lists: %s", counted(more, "more file"), kind.example)
		}
	}
}
