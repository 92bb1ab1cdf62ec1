package lab

import (
	"math"
	"strings"
	"testing"
)

func starterOf(t *testing.T) string {
	t.Helper()
	source, err := doubling(nil).StarterSource()
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestStarterIsCutFromTheLab(t *testing.T) {
	source := starterOf(t)
	for _, part := range []string{
		"//   dst[i] = 2 × src[i].\n", "#define GROUP_X 8\n", "#define FACTOR \\\n    2.0f\n", "// Doubles a value.\nfloat twice(",
		"// A work-item owns an element.\n__kernel void mine(", "    }\n}\n",
	} {
		if !strings.Contains(source, part) {
			t.Errorf("the starter lacks %q:\n%s", part, source)
		}
	}
	if strings.Contains(source, "faulty") || strings.Contains(source, "#define GROUP_Y") {
		t.Errorf("the starter has too much:\n%s", source)
	}
}

// handIn runs a submission on a round size, after the odd one of the tiny scale.
func handIn(t *testing.T, source string) (*Result, error) {
	runner := *tinyRunner(t)
	runner.Scale, runner.ceilings = Quick, &Ceilings{Bandwidth: 1e9, Arithmetic: 1e9}
	return runner.Run(t.Context(), doubling(func(s *Session) {
		p := newDoubler(s, Pick(s, 21, 64, 0, 0))
		p.Measure(p.variant("right"))
		p.Measure(p.variant("right"))
	}), &Submission{File: "work/mine.cl", Source: source})
}

func TestStudentChangesTheLaunch(t *testing.T) {
	// It is right only in the launch that it asks for.
	result, err := handIn(t, `
#define GROUP_X (2 * 2) // an expression
#define PER_ITEM_X 3
__kernel void any_name(__global float *dst, __global const float *src, int n) {
	if (get_local_size(0) != 4 || get_num_groups(0) != (n + 11) / 12) return;
	for (int i = 3 * get_global_id(0); i < min(n, 3 * (int)get_global_id(0) + 3); i++) dst[i] = 2 * src[i];
} // and no newline`)
	if err != nil {
		t.Fatal(err)
	}
	o := result.Outcomes[0]
	requireLines(t, o.Failures)
	if len(o.Rows) != 4 || o.Rows[2].Variant != "yours: mine.cl" || !(o.Rows[2].Get(Time) > 0) || result.Listings[0].Origin != Student {
		t.Errorf("%d rows, the third %+v", len(o.Rows), o.Rows[2])
	}
}

func TestMissingBoundIsFoundOnAnOddSize(t *testing.T) {
	result, err := handIn(t, strings.Replace(starterOf(t), "i < n", "true", 1))
	if err != nil {
		t.Fatal(err)
	}
	o := result.Outcomes[0]
	requireLines(t, o.Failures, "wrote outside dst, at index 21")
	if !o.Rows[1].OK() || o.Rows[2].Status != Wrong {
		t.Errorf("the rows are %+v and %+v", o.Rows[1], o.Rows[2])
	}
}

func TestUnclosedBraceIsReportedInTheStudentsFile(t *testing.T) {
	_, err := handIn(t, "__kernel void mine(__global float *dst)\n{\n")
	if err == nil || !strings.Contains(err.Error(), "work/mine.cl:") || strings.Contains(err.Error(), "probe") {
		t.Errorf("got %v", err)
	}
}

func TestReadShape(t *testing.T) {
	const none = math.MinInt64
	for _, c := range []struct {
		macros   [5]int64
		required [3]int
		group    Size
		want     string // the range over 100 or 100 × 50 items, or part of the error
	}{
		{[5]int64{none, none, none, none, none}, [3]int{}, Size{32, 8}, "128x56 in groups of 32x8"},
		{[5]int64{16, 4, 2, 8, none}, [3]int{}, Size{32, 8}, "64x8 in groups of 16x4"},
		{[5]int64{16, none, none, none, none}, [3]int{10, 1, 1}, Size{32}, "100 in groups of 10"},
		{[5]int64{16, none, none, none, 2}, [3]int{}, Size{32}, "32 in groups of 16"},
		{[5]int64{0, none, none, none, none}, [3]int{}, Size{32}, "GROUP_X is 0"},
		{[5]int64{8, 8, none, none, none}, [3]int{}, Size{32}, "along x alone"},
	} {
		shape, err := readShape(c.macros, c.required, c.group)
		got := shape.cover(Size{100, 50 * min(c.group[1], 1)}).String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
