package ifd

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
)

// The tags that point to Exif's sub-directories.
const (
	TagExif    Tag = 34665
	TagGPS     Tag = 34853
	TagInterop Tag = 40965 // in the directory of TagExif
)

// maxTreeBytes bounds the values in one tree. Fields may overlap in a file, so its size is no bound.
const maxTreeBytes = 8 << 20

// A Tree is a directory in memory, with the directories below it.
type Tree []Entry

// Get returns the entry with this tag, or the zero Entry and false.
func (t Tree) Get(tag Tag) (Entry, bool) {
	if i := slices.IndexFunc(t, func(e Entry) bool { return e.Tag == tag }); i >= 0 {
		return t[i], true
	}
	return Entry{}, false
}

// Without returns a copy of the tree's top level that lacks these tags.
func (t Tree) Without(tags ...Tag) Tree {
	return slices.DeleteFunc(slices.Clone(t), func(e Entry) bool { return slices.Contains(tags, e.Tag) })
}

// With returns a copy of the tree's top level in which e replaces any entry with its tag.
func (t Tree) With(e Entry) Tree { return append(t.Without(e.Tag), e) }

// Parse returns the first directory of an Exif block, and the block's byte order.
// The directory after it, which holds the thumbnail, is left out.
func Parse(block []byte) (Tree, binary.ByteOrder, error) {
	directory, order, err := Embedded(bytes.TrimPrefix(block, []byte(ExifPrefix)))
	if err != nil {
		return nil, nil, err
	}
	return directory.Tree(slices.Sorted(maps.Keys(directory.fields))...), order, nil
}

// Tree returns the fields with these tags, and the Exif, GPS and Interoperability
// directories to which they point. It leaves out what is absent, empty or broken,
// and types that Exif lacks. None of that sets Err.
func (d *Directory) Tree(tags ...Tag) Tree {
	budget := uint64(maxTreeBytes)
	return d.tree(tags, &budget, TagExif, TagGPS)
}

// tree follows only the pointers that belong at its level, so a loop cannot hold it.
func (d *Directory) tree(tags []Tag, budget *uint64, pointers ...Tag) Tree {
	defer func(err error) { d.Err = err }(d.Err)
	var t Tree
	for _, tag := range tags {
		switch f := d.fields[tag]; {
		case slices.Contains(pointers, tag):
			if sub := d.subtree(tag, budget); sub != nil {
				t = append(t, Entry{Tag: tag, Sub: sub})
			}
		case tag == TagExif || tag == TagGPS || tag == TagInterop:
		case f.kind < Offset && f.count <= *budget && f.count*typeSizes[f.kind] <= *budget:
			if e := d.Entry(tag); len(e.Data) > 0 {
				t, *budget = append(t, e), *budget-uint64(len(e.Data))
			}
		}
	}
	return t
}

func (d *Directory) subtree(tag Tag, budget *uint64) Tree {
	if !d.Has(tag) {
		return nil
	}
	sub, err := d.file.Directory(d.Uint(tag, 0))
	if err != nil {
		return nil
	}
	var pointers []Tag
	if tag == TagExif {
		pointers = []Tag{TagInterop}
	}
	return sub.tree(slices.Sorted(maps.Keys(sub.fields)), budget, pointers...)
}

// Entry returns one field. It has no values if it is absent or broken, which does not set Err.
func (d *Directory) Entry(tag Tag) Entry {
	defer func(err error) { d.Err = err }(d.Err)
	e := Entry{Tag: tag, Type: d.fields[tag].kind, Data: d.Bytes(tag)}
	e.Data = e.inOrder(d.file.Order)
	return e
}

// Entries returns those of the fields that have values, however long. It follows no pointer.
func (d *Directory) Entries(tags ...Tag) (t Tree) {
	for _, tag := range tags {
		if e := d.Entry(tag); e.Count() > 0 {
			t = append(t, e)
		}
	}
	return t
}
