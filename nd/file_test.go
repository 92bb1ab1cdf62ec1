package nd_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/ndtest"
	"github.com/clkit-go/clkit/nd"
)

func savesAndLoads[T nd.Element](t *testing.T, on *nd.Device, a nd.Array[T], names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(t.TempDir(), name)
		err := a.Save(t.Context(), path)
		back, _ := nd.Load[T](t.Context(), on, path)
		if err != nil || back.String() != a.String() {
			t.Errorf("%v came back from %s as %v, after %v", a, name, back, err)
		}
	}
}

func TestSaveAndLoad(t *testing.T) {
	ndtest.Everywhere(t, func(t *testing.T, on *nd.Device) {
		savesAndLoads(t, on, nd.From(on, []float32{0.1, -2, 3e30, 4, 5, 6}, 2, 3), "a.npy", "a.csv", "a.TSV")
		savesAndLoads(t, on, nd.From(on, []int64{1<<62 + 1, -1}), "a.npy", "a.csv")
		savesAndLoads(t, on, nd.From(on, []bool{true, false}), "a.npy", "a.csv")
		savesAndLoads(t, on, nd.From(on, []uint8{7}).Reshape(), "a.npy", "a.csv")
		savesAndLoads(t, on, nd.From(on, []complex64{1 + 2i, -3i}, 1, 1, 2), "a.npy")
		savesAndLoads(t, on, nd.From(on, []int32{}, 0, 3), "a.npy")
	})
}

func TestReadConverts(t *testing.T) {
	ctx, on := t.Context(), nd.On(nil)
	file := func(descr string, values any) *bytes.Buffer {
		header := "{'descr': '" + descr + "', 'fortran_order': True, 'shape': (2, 2)}"
		b := bytes.NewBufferString("\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header)
		if err := binary.Write(b, binary.BigEndian, values); err != nil {
			t.Fatal(err)
		}
		return b
	}
	if a, _ := nd.Read[complex64](ctx, on, file(">c8", []complex64{1 + 2i, 3, 4i, 5})); a.String() != "[[1.+2.j 0.+4.j]\n [3.+0.j 5.+0.j]]" {
		t.Errorf("big-endian complex numbers in Fortran's order gave %v", a)
	}
	if a, _ := nd.Read[float32](ctx, on, file(">i2", []int16{1, 2, 3, -4})); a.String() != "[[ 1.  3.]\n [ 2. -4.]]" {
		t.Errorf("int16 gave %v", a)
	}
	for want, r := range map[string]*bytes.Buffer{
		"-4, which does not fit uint8": file(">i2", []int16{1, 2, 3, -4}), "cannot hold complex": file(">c8", make([]complex64, 4)),
		"only complex64": file(">c16", make([]complex128, 4)), "cut short": file(">i2", []int16{1}), "row 2, column 1": bytes.NewBufferString("1\n2.5\n"),
	} {
		if a, err := nd.Read[uint8](ctx, on, r); err == nil || !strings.Contains(err.Error(), want) || !errors.Is(a.Err(), err) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestReadAdvisesNoFlags(t *testing.T) {
	for _, text := range []string{"1,5\n2,05\n", "1;2\n1.000;3\n", "1,2\n3\n", "1,x\n2,3\n", "1e60\n", strings.Repeat("name\n", 2000)} {
		if _, err := nd.Read[float32](t.Context(), nd.On(nil), strings.NewReader(text)); err == nil || strings.Contains(err.Error(), "--") {
			t.Errorf("%.20q gave the error %v", text, err)
		}
	}
}

func TestARefusedSaveKeepsTheFile(t *testing.T) {
	ctx, on, path := t.Context(), nd.On(nil), filepath.Join(t.TempDir(), "a.csv")
	if err := nd.Ones[int32](on, 2).Save(ctx, path); err != nil {
		t.Fatal(err)
	}
	for i, err := range []error{
		nd.Ones[complex64](on, 2).Save(ctx, path), nd.Ones[int32](on, 2, 2, 2).Save(ctx, path),
		nd.Ones[int32](on, 2).Sum(1).Save(ctx, path), nd.Ones[int32](on, 2).Save(ctx, path+".png"),
	} {
		if !errors.Is(err, cl.ErrArgument) {
			t.Errorf("case %d gave %v", i, err)
		}
	}
	if text, err := os.ReadFile(path); string(text) != "1\n1\n" {
		t.Errorf("the file is now %q, %v", text, err)
	}
}
