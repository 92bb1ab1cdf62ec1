package schedule

import (
	"testing"
)

func TestTheContextOverridesTheEnvironment(t *testing.T) {
	t.Setenv("CLKIT_TUNE", "schedule=cpu, rows=4, items=8")
	if kind := From(t.Context()).Kind(false); kind != CPU {
		t.Errorf("the environment's schedule is %v", kind)
	}
	s := From(With(Force(t.Context(), GPU), "rows=0"))
	if s.Kind(true) != GPU || s.number("rows", 1) != 0 || s.number("items", 1) != 8 || s.number("row", 1) != 1 || s.Check() != nil {
		t.Errorf("%q is misread", s)
	}
}

func TestMalformedEntriesAreIgnoredAndReported(t *testing.T) {
	for _, s := range []Settings{"schedule=fast", "schedule=1", "rows", "rows=", "rows=-2", "items=2,rows=x"} {
		if s.Check() == nil || s.number("rows", 7) != 7 || s.Kind(true) != CPU || s.Kind(false) != GPU {
			t.Errorf("%q is taken for a setting", s)
		}
	}
}

func TestNamesAreMatchedWhole(t *testing.T) {
	s := Settings("a.rows=1, rows=2 ,rows_each=3,x=rows,block_rows=4,,rows.a=5")
	for name, want := range map[string]int{"a.rows": 1, "rows": 2, "rows_each": 3, "block_rows": 4, "rows.a": 5, "a": 9, "ows": 9, "": 9} {
		if got := s.number(name, 9); got != want {
			t.Errorf("%q is %d, want %d", name, got, want)
		}
	}
}
