package measure

import (
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/pipeline"
)

func TestALongTableWaitsOnDiskAndKeepsItsOrder(t *testing.T) {
	usual := heldBytes
	heldBytes = 1 << 20
	t.Cleanup(func() { heldBytes = usual })
	const n = 3*rowsInChunk + 5
	numbers := make([]uint32, n)
	for i := range numbers {
		numbers[i] = uint32(i + 1)
	}
	labels := codectest.Row(t, 1, numbers...)
	p, err := pipeline.New()
	codectest.Must(t, err)
	objects, err := p.OnHost().Objects(t.Context(), labels, labels)
	codectest.Must(t, err)

	names := []string{"a,\"b\n.tif", "@c.tif"}
	table := NewTable(t.Context(), len(names), ',')
	defer table.Close()
	for _, i := range []int{1, 0} {
		table.files[i] = table.newRows(names[i])
		codectest.Must(t, table.files[i].add(t.Context(), finding{view: &view{layers: []layer{{shape: imageops.Shape{Channels: 1}}}}, objects: objects}))
	}
	var text strings.Builder
	codectest.Must(t, table.Write(&text, false))
	got, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || len(got) != 1+2*n || table.spool == nil {
		t.Fatalf("got %v and %d rows, with the temporary file %v", err, len(got), table.spool)
	}
	names[1] = "./" + names[1]
	for i, row := range got[1:] {
		if label := strconv.Itoa(i%n + 1); row[0] != names[i/n] || row[3] != label || row[len(row)-1] != label {
			t.Fatalf("row %d is %q", i, row)
		}
	}
}
