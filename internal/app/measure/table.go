package measure

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/table"
	"github.com/clkit-go/clkit/pipeline"
)

var (
	columns          = strings.Fields("file frame slice label pixels size unit x y z xmin xmax ymin ymax zmin zmax major minor")
	columnsOfChannel = strings.Fields("mean std min max sum")
)

// rowsInChunk is how many rows one core formats at a time.
const rowsInChunk = 4096

// heldBytes is how much of a table stays in memory. Tests make it small.
var heldBytes = 32 << 20

// A Table collects the rows of files that finish in any order. They wait as text, in memory
// and then in a temporary file, since the header depends on the file with the most channels.
type Table struct {
	ctx       context.Context // of the temporary file, which outlasts each file's work
	separator byte
	files     []*rows // nil unless the file is done

	mutex  sync.Mutex
	held   int
	spool  *os.File
	end    int64
	remove func()
}

// rows are those of one file.
type rows struct {
	table    *Table
	name     string
	channels int // the most that any of its views has
	chunks   []chunk
}

// A chunk is some lines, without the file's name.
type chunk struct {
	text     []byte // nil if it is in the temporary file
	offset   int64
	size     int
	channels int
}

// NewTable returns a table for so many files. It is to be closed.
func NewTable(ctx context.Context, files int, separator byte) *Table {
	return &Table{ctx: ctx, separator: separator, files: make([]*rows, files)}
}

// Close removes the temporary file.
func (t *Table) Close() {
	if t.spool != nil {
		t.remove()
	}
}

func (t *Table) newRows(path string) *rows {
	name := work.Legible(work.StreamName(path, "stdin"))
	if readsAsFormula(name) {
		name = "./" + name // still the file's path
	}
	return &rows{table: t, name: quoted(name)}
}

// readsAsFormula reports whether a spreadsheet might compute a cell.
func readsAsFormula(text string) bool {
	return strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=+-@"＝＋－＠`, r) }) == 0
}

// quoted also guards against a semicolon, at which spreadsheets in many countries would begin a cell.
func quoted(text string) string {
	if !strings.ContainsAny(text, ",;\"\t\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

// plainUnit keeps what can be part of a unit's name, which is a file's own text.
func plainUnit(unit string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/^. ", r) {
			return r
		}
		return '_'
	}, unit)
}

// add formats a view's rows on all cores.
func (r *rows) add(ctx context.Context, found finding) error {
	n := found.objects.Len()
	chunks := make([]chunk, (n+rowsInChunk-1)/rowsInChunk)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	_ = parallel.For(ctx, len(chunks), 1, func(from, to int) {
		for c := from; c < to; c++ {
			first, end := c*rowsInChunk, min((c+1)*rowsInChunk, n)
			text := make([]byte, 0, (end-first)*(100+40*found.channels()))
			for i := first; i < end; i++ {
				text = append(found.appendRow(text, found.objects.At(i), r.table.separator), '\n')
			}
			chunks[c] = chunk{text: text, size: len(text), channels: found.channels()}
			if err := r.table.keep(&chunks[c]); err != nil {
				fail(err)
			}
		}
	})
	r.chunks, r.channels = append(r.chunks, chunks...), max(r.channels, found.channels())
	return context.Cause(ctx)
}

// keep moves a chunk to the temporary file, once enough are in memory.
func (t *Table) keep(c *chunk) (err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.held+cap(c.text) <= heldBytes {
		t.held += cap(c.text)
		return nil
	}
	if t.spool == nil {
		if t.spool, t.remove, err = work.Temporary(t.ctx); err != nil {
			return err
		}
	}
	_, err = t.spool.WriteAt(c.text, t.end)
	c.text, c.offset, t.end = nil, t.end, t.end+int64(c.size)
	return err
}

// appendRow appends an object's cells, each after a separator.
func (v *view) appendRow(row []byte, o pipeline.Object, separator byte) []byte {
	whole := func(values ...int64) {
		for _, value := range values {
			row = strconv.AppendInt(append(row, separator), value, 10)
		}
	}
	numbers := func(values ...float64) {
		for _, value := range values {
			row = appendNumber(append(row, separator), value)
		}
	}
	whole(int64(v.frame), int64(v.slice), int64(o.Label), int64(o.Pixels))
	numbers(float64(o.Pixels) * v.size)
	row = append(append(row, separator), v.unit...)
	numbers(o.Centroid[0], o.Centroid[1], float64(v.slice)+o.Centroid[2])
	whole(int64(o.Min[0]), int64(o.Max[0]), int64(o.Min[1]), int64(o.Max[1]), int64(v.slice+o.Min[2]), int64(v.slice+o.Max[2]))
	numbers(o.Major, o.Minor)
	for _, c := range o.Intensities {
		numbers(c.Mean, c.Std, c.Min, c.Max, c.Sum)
	}
	return row
}

// appendNumber gives whole numbers all their digits, and others ten, which tell any two samples apart.
func appendNumber(text []byte, v float64) []byte {
	if word := table.NonFinite(v); word != "" {
		return append(text, word...)
	}
	if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
		return strconv.AppendInt(text, int64(v), 10)
	}
	return strconv.AppendFloat(text, v, 'g', 10, 64)
}

// Write writes the header, and the rows of the files that are done. The channels' columns
// have numbers if numbered is set or a file has several, and are empty where a file has fewer.
func (t *Table) Write(w io.Writer, numbered bool) error {
	channels := 1
	for _, r := range t.files {
		if r != nil {
			channels = max(channels, r.channels)
		}
	}
	out, separator := bufio.NewWriterSize(w, 1<<20), string(rune(t.separator))
	fmt.Fprint(out, strings.Join(columns, separator))
	for c := range channels {
		for _, name := range columnsOfChannel {
			if numbered || channels > 1 {
				name = fmt.Sprint(name, "_", c)
			}
			fmt.Fprint(out, separator, name)
		}
	}
	fmt.Fprintln(out)
	var spooled []byte
	for _, r := range t.files {
		for i := 0; r != nil && i < len(r.chunks); i++ {
			c := r.chunks[i]
			if c.text == nil {
				spooled = append(spooled[:0], make([]byte, c.size)...)
				if _, err := t.spool.ReadAt(spooled, c.offset); err != nil {
					return err
				}
				c.text = spooled
			}
			ending := strings.Repeat(separator, (channels-c.channels)*len(columnsOfChannel)) + "\n"
			for line := range bytes.Lines(c.text) {
				row := append(append(append(out.AvailableBuffer(), r.name...), line[:len(line)-1]...), ending...)
				if _, err := out.Write(row); err != nil {
					return err
				}
			}
		}
	}
	return out.Flush()
}
