package arrayfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/table"
)

const square = "2 × 2 float64 [1.5 -2 3 4000]"

var textCases = []struct {
	text          string
	options       table.Options
	want, warning string
}{
	// Encodings, line ends and separators.
	{text: "1.5,-2\n3,4000\n", want: square},
	{text: "\ufeff1.5,-2\r\n3,4e3", want: square},
	{text: "1.5\t-2\r3\t4000\r", want: square},
	{text: "\xff\xfe1\x00\t\x002\x00\r\x00\n\x00", want: "1 × 2 float64 [1 2]"},
	{text: "\xfe\xff\x001\x00;\x002", want: "1 × 2 float64 [1 2]"},
	{text: "\x001\x00;\x002", want: "error: this is neither a .npy file nor text in UTF-8, or in UTF-16 with a byte-order mark"},
	{text: "\xff\xfe\x00\x001\x00\x00\x00", want: "error: this is neither"},
	{text: "\xb0C;\xb5m\n1,5;-2\n3;4000\n", want: square, warning: "row 1"},
	{text: "\x91\xaa\x92\xe8\x83\x7c\n\x89\xa1,\x8f\x63\n1.5,-2\n3,4000\n", want: square, warning: "row 2"},
	{text: "4\xa0000\n5\n", want: "error: row 1, column 1"},
	{text: "1,5;-2\n3;4\u00a0000\n", want: square},
	{text: "1.5,\t-2\n3,\t4000\n", want: square},
	{text: "  1.5   -2 \n\n  3\t4000\n", want: square},
	{text: "1,5 -2\n3 4000,0\n", want: square},
	{text: "1,5 250,5\n", want: "1 × 2 float64 [1.5 250.5]"},
	{text: "| 1.5 | -2 |\n| 3 | 4000 |\n", want: square, warning: "empty columns before column 2"},
	{text: "sep=:\n1.5:-2\n3:4000\n", want: square, warning: "row 1"},
	{text: "sep=;\n1,5\n2,05\n", want: "2 × 1 float64 [1.5 2.05]", warning: "row 1"},
	{text: "1.5, -2,\n \n\"3\", \"4,000\" ,\n,,\n", want: square},
	{text: "\"1,5\",\"-2\"\n3,\"4.000,0\"\n", want: square},
	{text: "1,5;-2\n3;4.000\n", want: square},
	{text: "1.5;-2\n+3;4'000\n", want: square},
	{text: "NaN,-Inf,infinity,-nan,1.5E+03,.5,5.\n", want: "1 × 7 float64 [NaN -Inf +Inf NaN 1500 0.5 5]"},
	{text: "\x01\x00\x00\x02", want: "error: this is neither"},

	// Titles, headers and comments.
	{text: "Results, May\n\nx,y\n1.5,-2\n3,4000\n", want: square, warning: `row 1 ("Results, May"), row 3 ("x,y")`},
	{text: "Run,7\nx,y\nmm,-\n1.5,-2\n3,4000\n", want: square, warning: `row 1 ("Run,7")`},
	{text: "2024-05-01\n\"x\n(mm)\",\"y, \"\"z\"\"\"\n1.5,-2\n3,4000\n", want: square, warning: "row 2"},
	{text: "Results of run 7\n1.5 -2\n3 4000\n", want: square, warning: "row 1"},
	{text: "# x y\n1.5 -2\n# 5 6\n3 4000\n", want: square, warning: `row 3 ("# 5 6")`},
	{text: "\"Open quote\n1.5,-2 # a remark\n3,4000\n", want: square, warning: "row 1"},
	{text: "x,y,z\n1.5,-2,\n3,4000,\n", want: square, warning: "row 1 names 3 columns"},
	{text: "x,2024\n1.5,-2\n3,4000\n", options: table.Options{SkipRows: 1}, want: square},
	{text: "1\n\n2\n", want: "2 × 1 float64 [1 2]", warning: "empty rows within the column, from row 2"},
	{text: "Title\n\"\"\n2\n", want: "1 × 1 float64 [2]", warning: "row 2"},
	{text: "x,y\n", want: "error: there are no numbers: row 1"},
	{text: "", want: "error: there are no numbers"},

	// The index of pandas and R.
	{text: ",a,b\n0,1.5,-2\n1,3,4000\n", want: square, warning: "column 1 as an index"},
	{text: "Title\n\n;a;b\n7;1,5;-2\n3;3;4000\n", want: square, warning: "as an index"},
	{text: "\ta\tb\nMay\t1.5\t-2\nJune\t3\t4000\n", want: square, warning: "as an index"},
	{text: "\"\",\"a\",\"b\"\n\"1\",1.5,-2\n\"2\",3,4000\n", want: square, warning: "as an index"},
	{text: ",0,1\n0,1.5,-2\n1,3,4000\n", want: square, warning: "as an index"},
	{text: ",0\n0,5\n1,7\n", want: "2 × 1 float64 [5 7]", warning: "as an index"},
	{text: ",a,b\n,1.5,-2\n,3,4000\n", want: square, warning: "empty columns before column 2"},
	{text: ",Title,\n1,2,3\n", want: "1 × 3 float64 [1 2 3]", warning: "row 1"},
	{text: ",a,b\n0,1,2\n1,,\n", want: "error: row 3, column 2: the cell is empty"},
	{text: ",a,b\n0,1,2\n", options: table.Options{SkipRows: 1}, want: "1 × 3 float64 [0 1 2]"},

	// What the first release wrote.
	{text: "2\n1.2340\n5.678\n", want: "3 × 1 float64 [2 1.234 5.678]"},
	{text: "1.2340\t5.678\n", want: "1 × 2 float64 [1.234 5.678]"},
	{text: "1, 234\n-5, 678\n", want: "2 × 2 float64 [1 234 -5 678]"},

	// A row with a typo is never taken for a header.
	{text: "x,2024\n1.5,-2\n", want: `error: row 1, column 1: "x" is not a number: write it like -1234.5, or nan for a missing value; if the row is a header, give --skip-rows 1`},
	{text: "1.5,2x\n3,4\n", want: `error: row 1, column 2: "2x"`},
	{text: "a,b\nx,2\n3,4\n", want: `error: row 2, column 1: "x"`},
	{text: "1O\n2\n", want: `error: row 1, column 1: "1O"`},
	{text: "−1\n2\n", want: "error: row 1, column 1"},
	{text: "３\n2\n", want: "error: row 1, column 1"},
	{text: "1.5D+03\n2\n", want: "error: row 1, column 1"},
	{text: "1;12,34,567.5\n", want: "error: row 1, column 2"},
	{text: "1,1.#INF\n", want: "error: row 1, column 2"},
	{text: "1\n#N/A\n2\n", want: "error: row 2, column 1"},
	{text: "a,1,2\nb,3,4\n", want: `error: row 1, column 1: "a"`},
	{text: "1,2\n,\n3,4\n", want: "error: row 2, column 1: the cell is empty"},
	{text: "1\t2\n\t\n3\t4\n", want: "error: row 2, column 1: the cell is empty"},
	{text: "1\n\"\"\n", want: "error: row 2, column 1: the cell is empty"},
	{text: "about 3.5\n2\n", want: "error: row 1, column 1"},
	{text: "x\n?\n2\n", want: "error: row 2, column 1"},
	{text: "n/a\n2\n", want: "error: row 1, column 1"},
	{text: "\"\"\n2\n", want: "error: row 1, column 1: the cell is empty"},
	{text: "#DIV/0!,1\n2,3\n", want: "error: row 1, column 1"},
	{text: "1,2\nx,y\n3,4\n", want: "error: row 2, column 1"},
	{text: "1\t\t3\n4\t\t6\n", want: "error: row 1, column 2: the cell is empty"},
	{text: ",2,3\n4,5,6\n", want: "error: row 1, column 1: the cell is empty"},
	{text: "1,2,3\r\r\n\r\r\n4,5\r\r\n", want: "error: row 3, column 3: the row ends after column 2, and row 1 after column 3"},
	{text: "1;(2)\n", want: `error: row 1, column 2: "(2)" is not a number`},
	{text: "1;0x10\n", want: "error: row 1, column 2"},

	// Numbers with two readings.
	{text: "1;1,234\n", want: `error: row 1, column 2: "1,234" could be read two ways: give --decimal point for 1234, or --decimal comma for 1.234`},
	{text: "1.234;7\n", want: `error: row 1, column 1: "1.234" could be read two ways`},
	{text: "1.234;7\n", options: table.Options{Decimal: ','}, want: "1 × 2 float64 [1234 7]"},
	{text: "1.234\n5\n", want: "2 × 1 float64 [1.234 5]"},
	{text: "1.234\t2.345\n", want: "1 × 2 float64 [1.234 2.345]"},
	{text: "1.234\t2,5\n", want: "1 × 2 float64 [1234 2.5]"},
	{text: "3\n1,5\n", want: "error: row 2, column 2: the row ends after column 2"},
	{text: "1 234.5\n", want: "1 × 2 float64 [1 234.5]", warning: "if its spaces mark thousands"},
	{text: "1;1,234\n", options: table.Options{Decimal: '.'}, want: "1 × 2 float64 [1 1234]"},
	{text: "1;1,234\n", options: table.Options{Decimal: ','}, want: "1 × 2 float64 [1 1.234]"},
	{text: "1.234\n0.125\n", want: "2 × 1 float64 [1.234 0.125]"},
	{text: "1.234,-5.678\n", want: "1 × 2 float64 [1.234 -5.678]"},
	{text: "1.5;2,5\n", want: `error: row 1, column 2: "2,5" does not go with the decimal mark of row 1, column 1: "1.5"`},
	{text: "1,2\n3,4\n", want: "2 × 2 float64 [1 2 3 4]", warning: "if it is one number, give --decimal comma"},
	{text: "x,y\n1,234\n", want: "1 × 2 float64 [1 234]", warning: "skipped"},
	{text: "1,2\n3\n", options: table.Options{Decimal: ','}, want: "2 × 1 float64 [1.2 3]"},
	{text: "1,234\n5,678\n", want: "2 × 2 float64 [1 234 5 678]", warning: "give --decimal comma"},
	{text: "1,5\n2,05\n", want: `error: row 2, column 1: "2,05" could be one number or two`},
	{text: "x\n1,5\n", want: "1 × 2 float64 [1 5]", warning: "give --decimal comma"},
	{text: "1 234\n", want: "1 × 2 float64 [1 234]", warning: "if its spaces mark thousands"},

	// Types.
	{text: "9007199254740993;-9.223372036854775808e18;0.0", options: table.Options{Type: dtype.Int64}, want: "1 × 3 int64 [9007199254740993 -9223372036854775808 0]"},
	{text: "9007199254740993", want: "1 × 1 float64 [9.007199254740992e+15]", warning: "--type int64 keeps every digit"},
	{text: "255;256", options: table.Options{Type: dtype.Uint8}, want: `error: row 1, column 2: "256" does not fit uint8`},
	{text: "2.5", options: table.Options{Type: dtype.Int32}, want: `error: row 1, column 1: "2.5" does not fit int32`},
	{text: "1e-999999999", options: table.Options{Type: dtype.Int32}, want: "error: row 1, column 1"},
	{text: "1;-", options: table.Options{Type: dtype.Int32}, want: "error: row 1, column 2"},
	{text: "1;2024_01", want: "error: row 1, column 2"},
	{text: "nan", options: table.Options{Type: dtype.Uint32}, want: "error: row 1, column 1"},
	{text: "1e39", options: table.Options{Type: dtype.Float32}, want: "error: row 1, column 1"},
	{text: "70000", options: table.Options{Type: dtype.Half}, want: "error: row 1, column 1"},
	{text: "1e999", want: "error: row 1, column 1"},
}

func TestReadText(t *testing.T) {
	for _, c := range textCases {
		got, warnings := outcome(t, strings.NewReader(c.text), c.options)
		expect(t, c.text, got, c.want, warnings, c.warning)
	}
}

func TestLongRowsAreReadInPieces(t *testing.T) {
	const n = 100_000
	for _, cell := range []string{"1.5,", "1,5\t", "1.5  ", `"1,5",`} {
		a, err := Read(t.Context(), strings.NewReader(strings.Repeat(cell, n)), table.Options{})
		if err != nil || !slices.Equal(a.Values.([]float64), slices.Repeat([]float64{1.5}, n)) {
			t.Errorf("%q: got %v and %v", cell, a, err)
		}
	}
}

func TestMemoryFollowsTheNumbers(t *testing.T) {
	const n = 1 << 20
	for text, want := range map[string]string{
		strings.Repeat("1,", n):     "1 × 1048576",
		strings.Repeat("word\n", n): "within the limit of 10000 rows",
		strings.Repeat("1", n):      "is not a number",
	} {
		var before, after runtime.MemStats
		runtime.GC()
		percent := debug.SetGCPercent(10)
		runtime.ReadMemStats(&before)
		a, err := Read(t.Context(), strings.NewReader(text), table.Options{})
		runtime.ReadMemStats(&after)
		debug.SetGCPercent(percent)
		if got := fmt.Sprint(a, err); !strings.Contains(got, want) || after.HeapSys > before.HeapSys+40*n {
			t.Errorf("%.9q: got %s, and the heap grew from %d to %d bytes", text, got, before.HeapSys, after.HeapSys)
		}
	}
}

func TestWriteText(t *testing.T) {
	for want, a := range map[string]*Array{
		"1,0.1,nan\n-inf,1e-07,1e+20\n": {Shape: []int{2, 3}, Values: []float32{1, 0.1, float32(math.NaN()), float32(math.Inf(-1)), 1e-7, 1e20}},
		"2\n1.234\n5.678\n":             {Shape: []int{3}, Values: []float64{2, 1.234, 5.678}},
		"1,234\n":                       {Shape: []int{1, 2}, Values: []int32{1, 234}},
		"1.234\n":                       {Values: []float64{1.234}},
		"":                              {Shape: []int{2, 0}, Values: []uint8{}},
	} {
		var got strings.Builder
		if err := Write(&got, a, CSV); err != nil || got.String() != want {
			t.Errorf("%v: got %q and %v, want %q", a, &got, err, want)
		}
	}
}

func TestWrittenTextReadsBack(t *testing.T) {
	thousandths := rapid.Map(rapid.IntRange(-3000, 3000), func(i int) float64 { return float64(i) / 1000 })
	whole := rapid.Map(rapid.IntRange(100, 999), func(i int) float64 { return float64(i) })
	rapid.Check(t, func(r *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 3), 2, 2).Draw(r, "shape")
		n, each := shape[0]*shape[1], rapid.SampledFrom([]*rapid.Generator[float64]{rapid.Float64(), thousandths, whole}).Draw(r, "kind")
		a := &Array{Shape: shape, Values: rapid.SliceOfN(each, n, n).Draw(r, "values")}
		for _, as := range Types {
			if a, err := a.As(as); err == nil {
				checkRoundTrip(t, a, CSV)
				checkRoundTrip(t, a, TSV)
			}
		}
	})
}

func TestReadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, strings.NewReader("1"), table.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzText(f *testing.F) {
	for _, c := range textCases {
		f.Add(c.text, uint8(slices.Index(Types, c.options.Type)+1), uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, as, mark uint8) {
		a, err := Read(t.Context(), strings.NewReader(text), table.Options{Type: typeOrNone(as), Decimal: "\x00.,"[mark%3]})
		if err == nil && a.Format != NPY {
			checkRoundTrip(t, a, CSV)
			checkRoundTrip(t, a, TSV)
		}
	})
}
