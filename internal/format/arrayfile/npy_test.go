package arrayfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/format/table"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// outcome reads data and describes the array, as in "2 int32 [1 2]", or the error.
func outcome(t *testing.T, r io.Reader, options table.Options) (result, warnings string) {
	options.Warn = func(message string) { warnings += message + "\n" }
	a, err := Read(t.Context(), r, options)
	if err != nil {
		return "error: " + err.Error(), warnings
	}
	return fmt.Sprint(a, " ", a.Values), warnings
}

// npyFile makes a file of a version, whose elements are in the header's byte order.
func npyFile(version byte, header string, values any) string {
	file := binary.LittleEndian.AppendUint32([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', version, 0}, uint32(len(header)))
	if version == 1 {
		file = file[:len(file)-2]
	}
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(header, ">") {
		order = binary.BigEndian
	}
	file, err := binary.Append(append(file, header...), order, values)
	if err != nil {
		panic(err)
	}
	return string(file)
}

func plainNPY(descr, shape string, values any) string {
	return npyFile(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", descr, shape), values)
}

var npyCases = []struct {
	file          string
	as            dtype.Type
	want, warning string
}{
	{file: plainNPY("<f4", "(2, 1)", []float32{1.5, -2}), want: "2 × 1 float32 [1.5 -2]"},
	{file: plainNPY(">f8", "(2,)", []float64{0.1, 3}), want: "2 float64 [0.1 3]"},
	{file: plainNPY(">i8", "(1L, 1L)", []int64{math.MaxInt64}), want: "1 × 1 int64 [9223372036854775807]"},
	{file: plainNPY("<u4", "()", []uint32{7}), want: "a single uint32 [7]"},
	{file: plainNPY("<f4", "(0, 3)", []byte{}), want: "0 × 3 float32 []"},
	{file: plainNPY(">f2", "(2,)", []uint16{0x3e00, 0xfbff}), want: "2 half [1.5 -65504]"},
	{file: npyFile(2, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}", []byte{1, 4, 2, 5, 3, 6}), want: "2 × 3 uint8 [1 2 3 4 5 6]"},
	{file: npyFile(3, `{"shape":(2,1,3,2),"fortran_order":True,"descr":"|u1"}`, []byte{0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}), want: "2 × 1 × 3 × 2 uint8 [0 1 2 3 4 5 6 7 8 9 10 11]"},
	{file: plainNPY("|b1", "(3,)", []byte{0, 1, 255}), want: "3 uint8 [0 1 1]", warning: "bool is read as uint8"},
	{file: plainNPY("|i1", "(1,)", []int8{-128}), want: "1 int32 [-128]", warning: "int8 is read as int32"},
	{file: plainNPY(">i2", "(1,)", []int16{-300}), want: "1 int32 [-300]", warning: "int16 is read as int32"},
	{file: plainNPY("<u2", "(1,)", []uint16{65535}), want: "1 int32 [65535]", warning: "uint16 is read as int32"},
	{file: plainNPY("<u8", "(1,)", []uint64{1<<63 - 1}), want: "1 int64 [9223372036854775807]", warning: "uint64 is read as int64"},
	{file: plainNPY("<u8", "(2,)", []uint64{1, 1 << 63}), want: "error: uint64 is read as int64, but element 1 is 9223372036854775808"},
	{file: plainNPY("<u8", "(1,)", []uint64{1 << 63}), as: dtype.Float64, want: "1 float64 [9.223372036854776e+18]"},
	{file: plainNPY("<f8", "(1,)", []float64{3}), as: dtype.Uint8, want: "1 uint8 [3]"},
	{file: plainNPY("<f8", "(1,)", []float64{2.5}), as: dtype.Int32, want: "error: element 0 is 2.5, which does not fit int32"},
	{file: plainNPY("<f8", "(1,)", []float64{1 << 63}), as: dtype.Int64, want: "error: element 0 is 9.2"},
	{file: plainNPY("<f8", "(1,)", []float64{1e39}), as: dtype.Float32, want: "error: element 0 is 1e+39"},
	{file: plainNPY("<i4", "(1,)", []int32{-1}), as: dtype.Uint32, want: "error: element 0 is -1"},
	{file: plainNPY("|u1", "(1,)", []byte{1, 2}), want: "1 uint8 [1]", warning: "more data follows"},
	{file: plainNPY("|O", "(1,)", []byte{}), want: "error: the array holds Python objects"},
	{file: plainNPY("<c8", "(0,)", []byte{}), want: "error: the array holds complex numbers"},
	{file: plainNPY("<U3", "(0,)", []byte{}), want: "error: the array holds strings"},
	{file: plainNPY("<M8[ns]", "(0,)", []byte{}), want: "error: the array holds dates"},
	{file: plainNPY("<f16", "(0,)", []byte{}), want: "error: the array holds long doubles"},
	{file: npyFile(1, "{'descr': [('x', '<f4'), ('y', '<i8')]}", []byte{}), want: `error: the array holds records (a structured type, with the fields "x, y")`},
	{file: plainNPY("<f4", "(-1,)", []byte{}), want: "error: the .npy header has no valid shape"},
	{file: plainNPY("<f4", "(4294967296, 4294967296)", []byte{}), want: "error: the .npy header promises the shape"},
	{file: plainNPY("<f4", "(3,)", []float32{1, 2}), want: "error: the file is cut short: the .npy header promises 3 elements in 12 bytes, and 8 follow it"},
	{file: plainNPY("<f4", "(3,)", []byte{})[:20], want: "error: the file is cut short within"},
	{file: npyFile(4, "{}", []byte{}), want: "error: version 4.0"},
	{file: "PK\x03\x04", want: "error: this is a zip archive"},
}

// asFileAndPipe calls use with the data in a file, and in a reader of unknown size.
func asFileAndPipe(t *testing.T, data string, use func(io.Reader)) {
	path := filepath.Join(t.TempDir(), "array")
	if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	use(file)
	use(strings.NewReader(data))
}

func expect(t *testing.T, file, got, want, warnings, warning string) {
	t.Helper()
	if !strings.HasPrefix(got, want) || !strings.Contains(warnings, warning) || warning == "" && warnings != "" {
		t.Errorf("%q:\n got %s, warning %q\nwant %s, warning %q", file, got, warnings, want, warning)
	}
}

func TestReadNPY(t *testing.T) {
	for _, c := range npyCases {
		asFileAndPipe(t, c.file, func(r io.Reader) {
			got, warnings := outcome(t, r, table.Options{Type: c.as})
			expect(t, c.file, got, c.want, warnings, c.warning)
		})
	}
}

func TestAFalsePromiseTakesNoMemory(t *testing.T) {
	asFileAndPipe(t, plainNPY("<f4", "(100000000,)", []float32{1}), func(r io.Reader) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, _ := outcome(t, r, table.Options{})
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 1<<20 || !strings.Contains(got, "cut short") {
			t.Errorf("took %d bytes, and got %s", taken, got)
		}
	})
}

func TestWriteNPY(t *testing.T) {
	var file bytes.Buffer
	want := npyFile(1, fmt.Sprintf("%-117s\n", "{'descr': '<f2', 'fortran_order': False, 'shape': (2,), }"), []uint16{1, 0x3c00})
	if err := npy.Write(&file, []int{2}, []float16.Float16{1, 0x3c00}); err != nil || file.String() != want {
		t.Errorf("got %q and %v, want %q", &file, err, want)
	}
	if err := npy.Write(io.Discard, []int{2, 2}, []float32{1}); err == nil {
		t.Error("a shape that does not match was written")
	}

	// This is many pieces, to the writer and to the reader of a pipe.
	values := make([]int32, 3*100_003)
	for i := range values {
		values[i] = int32(i)
	}
	file.Reset()
	if err := npy.Write(&file, []int{3, 100_003}, values); err != nil {
		t.Fatal(err)
	}
	if got, _ := outcome(t, &file, table.Options{}); got != fmt.Sprint("3 × 100003 int32 ", values) {
		t.Errorf("read back %.80s", got)
	}
}

// The checksums are of NumPy's reading, as little-endian elements in row-major order.
func TestCorpus(t *testing.T) {
	for name, want := range map[string]string{
		"bw_text_skeleton":             "333 × 516 uint8 da278775",
		"chessboard_GRAY_U8":           "200 × 200 uint8 720a049a",
		"chessboard_RGB_U8":            "200 × 200 × 3 uint8 c1756a31",
		"ecg":                          "1024 int32 06ffa5e3",
		"lab_array_a_2":                "5 × 1 × 3 float64 797eda6a",
		"stable-Z1-pdf-sample-data":    "4589 × 5 float64 3c87f1fb",
		"win64python2":                 "2 float64 afa5044f",
		"stable-loc-scale-sample-data": "the array holds records",
	} {
		data, err := os.ReadFile(testenv.Corpus(t, "npy/"+name+".npy"))
		if err != nil {
			t.Fatal(err)
		}
		a, err := Read(t.Context(), bytes.NewReader(data), table.Options{})
		got := fmt.Sprint(err)
		if err == nil {
			elements, _ := binary.Append(nil, binary.LittleEndian, a.Values)
			got = fmt.Sprintf("%v %08x", a, crc32.ChecksumIEEE(elements))
		}
		expect(t, name, got, want, "", "")
	}
}

func FuzzNPY(f *testing.F) {
	for _, c := range npyCases {
		f.Add(strings.TrimPrefix(c.file, npy.Signature), uint8(slices.Index(Types, c.as)+1))
	}
	f.Fuzz(func(t *testing.T, rest string, as uint8) {
		if a, err := Read(t.Context(), strings.NewReader(npy.Signature+rest), table.Options{Type: typeOrNone(as)}); err == nil {
			checkRoundTrip(t, a, NPY)
		}
	})
}

func typeOrNone(i uint8) dtype.Type { return append([]dtype.Type{0}, Types...)[int(i)%(len(Types)+1)] }

// checkRoundTrip writes an array and expects the same shape and values back.
func checkRoundTrip(t *testing.T, a *Array, format Format) {
	t.Helper()
	var file bytes.Buffer
	if err := Write(&file, a, format); err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprint(a, " ", a.Values)
	if got, _ := outcome(t, bytes.NewReader(file.Bytes()), table.Options{Type: a.Type()}); got != want {
		t.Fatalf("%s was written as %q, and read back as %s", want, &file, got)
	}
}
