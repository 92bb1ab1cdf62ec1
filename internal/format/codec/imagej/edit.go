package imagej

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// only returns the extras with just these kinds of item, in a map of their own.
func (e Extras) only(kinds ...kind) Extras {
	e.items = maps.Clone(e.items)
	maps.DeleteFunc(e.items, func(k kind, _ [][]byte) bool { return !slices.Contains(kinds, k) })
	return e
}

func (e Extras) without(kinds ...kind) Extras {
	return e.only(slices.DeleteFunc(slices.Collect(maps.Keys(e.items)), func(k kind) bool { return slices.Contains(kinds, k) })...)
}

// WithoutRegions drops the selection and the overlay, and warns of them with a reason.
func (e Extras) WithoutRegions(reason string, warn func(string)) Extras {
	if len(e.items[region])+len(e.items[overlay]) > 0 {
		warn("ImageJ's selection and overlay are dropped: " + reason)
	}
	return e.without(region, overlay)
}

// Look returns just what decides how the picture is shown.
func (e Extras) Look() Extras { return e.only(ranges, tables) }

// WithoutLook returns the extras of a picture that is shown in plain greys.
func (e Extras) WithoutLook() Extras {
	e.Inverted, e.Table, e.Range = false, nil, nil
	return e.without(ranges, tables)
}

// Later returns what a stack's later page of this shape has.
func (e Extras) Later(shape imageops.Shape) Extras {
	if shape.Channels > 1 {
		return Extras{}
	}
	return Extras{Inverted: e.Inverted, Table: e.Table}
}

// channelRanges returns the display range of each channel, as its lowest value and then its highest.
func (e Extras) channelRanges() []float64 {
	stored := bytes.Join(e.items[ranges], nil)
	values := make([]float64, len(stored)/16*2)
	_, _ = binary.Decode(stored, binary.LittleEndian, values) // there are bytes enough
	return values
}

// Page returns the extras of one page on its own, with the colours of its channel unless that is -1.
func (e Extras) Page(index, channel int) Extras {
	page := e.only(info, properties)
	page.Pages, page.First = 1, false
	if all := e.items[labels]; index < len(all) && len(all[index]) > 0 {
		page.items[labels] = all[index : index+1]
	}
	if channel < 0 {
		return page
	}
	if all := e.items[tables]; channel < len(all) && len(all[channel]) == tableSize {
		page.items[tables] = all[channel : channel+1]
	}
	if all := e.channelRanges(); 2*channel < len(all) {
		page.Range = all[2*channel:][:2]
	}
	return page
}

// Alone returns the extras of a picture that is no stack, where ImageJ takes no channel's table.
func (e Extras) Alone() Extras {
	if e.First && e.Pages > 1 {
		e = e.Page(0, 0)
	}
	if own := e.items[tables]; e.Pages == 1 && len(own) == 1 && len(own[0]) == tableSize {
		e.Table = own[0]
	}
	return e.without(tables, ranges)
}

// Alter corrects the extras for what was done to the pages.
func (e Extras) Alter(change describe.Change, warn func(string)) Extras {
	if change.Moves() {
		e = e.WithoutRegions("the pixels have moved", warn)
	}
	if change.Levels == describe.Remapped {
		e.Range = nil // ImageJ then finds ranges to display
		return e.without(ranges)
	}
	follow := func(shown []float64) (after []float64) {
		for _, v := range shown {
			after = append(after, change.Displayed(v))
		}
		return after
	}
	if e.Range = follow(e.Range); e.items[ranges] != nil {
		stored, _ := binary.Append(nil, binary.LittleEndian, follow(e.channelRanges())) // a slice of floats has a size
		e.items = maps.Clone(e.items)
		e.items[ranges] = [][]byte{stored}
	}
	return e
}

// Project corrects the extras for a stack with one page for each group of the old ones.
// A label stays if the whole group shares it. channels has the channel of each old page.
func (e Extras) Project(groups [][]int, channels []int, warn func(string)) Extras {
	if len(groups) == e.Pages {
		return e
	}
	old := e.items[labels]
	old = slices.Concat(old, make([][]byte, max(0, len(channels)-len(old))))
	e = e.WithoutRegions("their pages are merged", warn).without(labels)
	e.Pages, e.First = len(groups), false
	shared := make([][]byte, len(groups))
	for i, group := range groups {
		if !slices.ContainsFunc(group, func(page int) bool { return !bytes.Equal(old[page], old[group[0]]) }) {
			shared[i] = old[group[0]]
		}
		if slices.ContainsFunc(group, func(page int) bool { return channels[page] != channels[group[0]] }) {
			e = e.without(tables, ranges)
			e.Table, e.Range = nil, nil // they were one channel's
		}
	}
	if slices.ContainsFunc(shared, func(label []byte) bool { return len(label) > 0 }) {
		e.items[labels] = shared
	}
	return e
}

// Fit returns what of the extras is true of a new file with these pages, and the
// description that must go with it.
func (e Extras) Fit(description string, shapes []imageops.Shape, warn func(string)) (Extras, string) {
	if e.Pages != len(shapes) {
		e = e.WithoutRegions("they are those of another number of pages", warn)
	}
	if len(shapes) == 1 {
		e = e.Alone()
	}
	if e.Pages != len(shapes) {
		if len(e.items[labels])+len(e.items[tables]) > 0 {
			warn("ImageJ's labels and the channels' colours are dropped: they are those of another number of pages")
		}
		e = e.without(labels, tables, ranges)
	}
	if shapes[0].Channels > 1 {
		e.Inverted, e.Table = false, nil
		return e.without(tables, ranges), description
	}
	if e.Inverted || e.Table != nil {
		description = describe.Showing(description, e.Range)
	}
	return e, description
}
