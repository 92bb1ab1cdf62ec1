package npy

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func recordFile(descr string, data ...byte) *bytes.Reader {
	return bytes.NewReader(append(headerOf(descr, []int{1}), data...))
}

func TestRecords(t *testing.T) {
	const descr = `[(('a title', 'id'), '>u2'), ('', '|V2'), ('at', [('xy', '|i1', (1, 2))], (2,)), ('name', '|S2')]`
	const want = "{ushort id at 0, {char[2][1] xy at 0}[2] at at 4, uchar[2] name at 8}"
	h, data, err := ReadAny(t.Context(), recordFile(descr, 1, 2, 0, 0, 3, 4, 5, 6, 'h', 'i'), -1)
	if err != nil || h.Record.String() != want || string(data) != "\x02\x01\x00\x00\x03\x04\x05\x06hi" {
		t.Fatalf("got %v with %v: %v", h.Record, data, err)
	}
	var written bytes.Buffer
	if err := WriteRecords(&written, h.Shape, h.Record, data); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Read(t.Context(), bytes.NewReader(written.Bytes()), -1); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a reader of plain numbers gives %v", err)
	}
	if again, same, err := ReadAny(t.Context(), &written, -1); err != nil || again.Record.String() != want || !bytes.Equal(same, data) {
		t.Errorf("got %v with %v: %v", again.Record, same, err)
	}

	for descr, want := range map[string]string{
		`[]`: "list of fields", `[('a', '<f4'`: "list of fields", `[('', '|V4')]`: "list of fields", `[('a', '<f4', (0,))]`: "0 elements",
		`[('a', '<f4', (99999, 99999))]`: "4 MiB", `[('a', '|O')]`: "no number", `[('a', '<U3')]`: "strings", `[('a', '<f8')]`: "cut short",
		strings.Repeat(`[('a', `, 9999): "list of fields",
	} {
		if _, _, err := ReadAny(t.Context(), recordFile(descr, 0), -1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", descr, err, want)
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(`[('id', '>u2'), ('', '|V2'), ('at', [('xy', '<c8', (1, 2))], (2,))]`)
	f.Fuzz(func(t *testing.T, descr string) {
		h, data, err := ReadAny(t.Context(), recordFile(descr, make([]byte, 64)...), -1)
		if err != nil || h.Record == nil {
			return
		}
		for _, column := range h.Record.Columns() {
			if len(data) > 0 && column.Offset+column.Size > len(data) {
				t.Errorf("%s lies past the %d bytes that were read", column.Name, len(data))
			}
		}
	})
}
