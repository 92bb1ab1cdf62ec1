package schedule_test

import (
	"testing"

	"github.com/clkit-go/clkit/internal/compute/schedule"
)

func TestTheContextOverridesTheEnvironment(t *testing.T) {
	t.Setenv("CLKIT_TUNE", "schedule=cpu, rows=4, items=8")
	if kind := schedule.From(t.Context()).Kind(false); kind != schedule.CPU {
		t.Errorf("the environment's schedule is %v", kind)
	}
	s := schedule.From(schedule.With(schedule.Force(t.Context(), schedule.GPU), "rows=0"))
	if s.Kind(true) != schedule.GPU || s.Int("rows", 1) != 0 || s.Int("items", 1) != 8 || s.Int("row", 1) != 1 || s.Check() != nil {
		t.Errorf("%q is misread", s)
	}
}

func TestMalformedEntriesAreIgnoredAndReported(t *testing.T) {
	for _, s := range []schedule.Settings{"schedule=fast", "schedule=1", "rows", "rows=", "rows=-2", "items=2,rows=x"} {
		if s.Check() == nil || s.Int("rows", 7) != 7 || s.Kind(true) != schedule.CPU || s.Kind(false) != schedule.GPU {
			t.Errorf("%q is taken for a setting", s)
		}
	}
}

func TestNamesAreMatchedWhole(t *testing.T) {
	s := schedule.Settings("a.rows=1, rows=2 ,rows_each=3,x=rows,block_rows=4,,rows.a=5")
	for name, want := range map[string]int{"a.rows": 1, "rows": 2, "rows_each": 3, "block_rows": 4, "rows.a": 5, "a": 9, "ows": 9, "": 9} {
		if got := s.Int(name, 9); got != want {
			t.Errorf("%q is %d, want %d", name, got, want)
		}
	}
}
