package userkernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// newStructs returns structs of zeros, of which columns are the numbers that count.
func newStructs(t *layout.Type, columns []layout.Member, shape ...int) (array, error) {
	bytes, err := newArray(dtype.Uint8, append(slices.Clip(shape), t.Size)...)
	if err != nil {
		return array{}, err
	}
	return bytes.asStructs(t, columns, shape), nil
}

// asStructs sees an array's bytes as structs.
func (a array) asStructs(t *layout.Type, columns []layout.Member, shape []int) array {
	a.record, a.columns, a.scalar, a.shape = t, columns, layout.Uniform(columns), append(slices.Clip(shape), len(columns))
	return a
}

// column returns one member of every struct.
func (a array) column(j int) array {
	c := a.columns[j]
	values := array{scalar: c.Number, shape: a.shape[:len(a.shape)-1], data: make([]byte, 0, a.len()/len(a.columns)*c.Size)}
	if c.Number == dtype.Bool {
		values.scalar = dtype.Uint8
	}
	for one := range slices.Chunk(a.data, a.record.Size) {
		values.data = append(values.data, one[c.Offset:][:c.Size]...)
	}
	return values
}

// fillStructs lays out rows of numbers, or a file's records, as the device's structs.
func (c *call) fillStructs(a array, t *layout.Type, source string) (array, error) {
	columns, from, err := c.matchColumns(a, t, source)
	if err != nil {
		return array{}, err
	}
	width, shape := a.lastSide(), a.shape[:len(a.shape)-1]
	if a.isFlat() {
		width, shape = len(columns), []int{a.len() / len(columns)}
	}
	structs, err := newStructs(t, columns, shape...)
	if err != nil {
		return array{}, err
	}
	structs.origin = a.origin
	rounded := false
	for i := range structs.len() {
		at := i/len(columns)*width + from[i%len(columns)]
		n := a.at(at)
		if !structs.set(i, n) {
			return array{}, fmt.Errorf("element %s is %s, which does not fit %s", structs.index(i), formatNumber(a.typeAt(at), n), nameOf(structs.typeAt(i)))
		}
		rounded = rounded || structs.at(i).distance(n) != 0
	}
	if rounded && (a.origin == fromNPY || a.origin == fromRecords) {
		c.job.Warn(source + " has numbers that are rounded to the types of the members")
	}
	return structs, nil
}

// nameOf returns a member's type as the source has it, where a bool is no uchar.
func nameOf(t dtype.Type) string {
	if t == dtype.Bool {
		return "bool"
	}
	return t.OpenCL()
}

// isFlat reports whether the array is one run of numbers, in which a struct may begin anywhere.
func (a array) isFlat() bool {
	return len(a.shape) == 1 || a.origin == fromText && a.shape[0] == 1 && a.header == nil
}

// matchColumns returns the numbers of t that an array gives, and the place of each in a row.
func (c *call) matchColumns(a array, t *layout.Type, source string) (columns []layout.Member, from []int, _ error) {
	members, given := t.Columns(), a.columns
	for _, name := range a.header {
		given = append(given, layout.Member{Name: name})
	}
	places := map[string]int{}
	for i, column := range given {
		places[column.Key()] = i
	}
	for _, member := range members {
		if place, found := places[member.Key()]; found {
			from = append(from, place)
		}
	}
	if len(from) == len(members) && len(slices.Compact(slices.Sorted(slices.Values(from)))) == len(from) && !a.isFlat() {
		if len(given) > len(members) {
			c.job.Warn(fmt.Sprintf("%s has %d columns, of which only the %d that are named like members are used", source, len(given), len(members)))
		}
		return members, from, nil
	}

	// Other programs write a float3 as four numbers, or a struct of floats with all its padding.
	choices := [][]layout.Member{members, t.StoredColumns(), everySlot(t)}
	suits := func(choice []layout.Member) bool {
		return choice != nil && (a.isFlat() && a.len()%len(choice) == 0 || a.lastSide() == len(choice))
	}
	chosen := slices.IndexFunc(choices, suits)
	if chosen < 0 {
		have := fmt.Sprintf("a row has %d", a.lastSide())
		if a.isFlat() {
			have = fmt.Sprintf("there are %d in all", a.len())
		}
		return nil, nil, fmt.Errorf("a struct is %s, and %s", describeColumns(members), have)
	}
	columns, from = choices[chosen], nil
	for i, column := range columns {
		if place, found := places[column.Key()]; found && place != i && column.Name != "" {
			return nil, nil, fmt.Errorf("its column %d is named %s, but not all the members are named: a struct is %s", place+1, column.Name, describeColumns(members))
		}
		from = append(from, i)
	}
	if given != nil {
		c.job.Warn(fmt.Sprintf("%s does not name all the members, so its columns are taken in order as %s", source, describeColumns(columns)))
	} else if padded := choices[2]; a.isFlat() && len(padded) > len(columns) && suits(padded) && a.len() > len(columns) {
		c.job.Warn(fmt.Sprintf("%s is taken as %d structs of %s, with no numbers for padding", source, a.len()/len(columns), describeColumns(columns)))
	}
	return columns, from, nil
}

// everySlot returns a struct of one type of number as an array of those, padding included.
func everySlot(t *layout.Type) []layout.Member {
	number := layout.Uniform(t.Columns())
	if number == 0 || t.Size%number.Size() != 0 {
		return nil
	}
	return (&layout.Type{Size: t.Size, Elem: layout.Number(number), Len: t.Size / number.Size()}).Columns()
}

func describeColumns(columns []layout.Member) string {
	const most = 12
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		names = append(names, column.Name)
	}
	if len(columns) > most {
		names = append(names, "…")
	}
	if len(columns) == 1 {
		return "1 number (" + names[0] + ")"
	}
	return fmt.Sprintf("%d numbers (%s)", len(columns), strings.Join(names, ", "))
}

// asStructBuffer makes structs of what was read.
func (c *call) asStructBuffer(a array, e element, param int, source string) (b buffer, err error) {
	t, name := e.Struct, c.Kernel.Params[param].Name
	members := t.Columns()
	number := layout.Uniform(members)
	switch {
	case a.origin == fromPicture && number != 0 && len(members)*number.Size() == t.Size: // a pixel, or some of its samples
		e = element{Scalar: number, Lanes: len(members), Stored: len(members)}
		if b.array, err = c.convert(a, e, source, name); err != nil {
			return b, err
		}
		return c.asPointer(b, e, source)
	case a.origin == fromNPY && a.scalar == dtype.Uint8 && number == 0 && a.lastSide() == t.Size,
		a.origin == fromNPY && a.scalar == dtype.Uint8 && number == 0 && a.isFlat():
		return c.asBytes(a, e, param, source)
	}
	b.array, err = c.fillStructs(a, t, source)
	return b, err
}

// asBytes passes an array as it is stored, to a parameter that cannot give its numbers a type.
func (c *call) asBytes(a array, e element, param int, source string) (buffer, error) {
	p := c.Kernel.Params[param]
	if a.origin == fromText {
		return buffer{}, fmt.Errorf("%s has no one type of number: name the one that the kernel reads, as in --arg %s=float:%s, or uchar: for bytes", e.Opaque, p.Name, source)
	}
	if a.record != nil && e.size() > 1 && a.record.Size != e.size() {
		return buffer{}, fmt.Errorf("its records have %d bytes, and %s has %d", a.record.Size, p.Type, e.size())
	}
	c.job.Warn(fmt.Sprintf("%s gets %s unchecked, as the bytes of %v; to choose their type, write --arg %[1]s=float:%[2]s or the like", p.Name, source, a))
	return buffer{array: a}, checkWhole(a, e)
}

func checkWhole(a array, e element) error {
	if len(a.data)%e.size() != 0 {
		return fmt.Errorf("%s %s do not make whole elements of %d bytes", phrase.Shape(a.shape), cmp.Or(a.scalar.OpenCL(), "numbers"), e.size())
	}
	return nil
}
