package tiff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"sort"
	"strconv"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// A stack is the index of a file's pages. It keeps only where their directories lie.
type stack struct {
	source   *codec.Source
	file     *ifd.File
	runs     []run
	pages    int
	imageJ   bool
	slide    bool
	allPages int               // if not 0, the pages that the description counts, with a slide's other pictures
	masks    map[uint64]uint64 // where the directory of each picture's mask lies, if it has one

	imageJStack func() imageJStack
	int64Depth  func() imageops.Depth
}

// A run is the pages that one directory stands for: nearly always one, but some
// programs describe only the first of many planes that follow each other.
type run struct {
	directory uint64
	first     int
}

// Open walks the file's chain of directories. A page's fields are read when it is asked for.
func Open(source *codec.Source) (codec.File, error) {
	file, err := ifd.Open(source)
	if err != nil {
		return codec.File{}, err
	}
	s := &stack{source: source, file: file, masks: map[uint64]uint64{}}
	s.imageJStack = sync.OnceValue(s.readImageJ)
	s.int64Depth = sync.OnceValue(s.findInt64Depth)
	directories, err := s.walk()
	if err == nil {
		err = s.index(directories)
	}
	if err != nil {
		return codec.File{}, err
	}
	return codec.File{Pages: s.pages, Page: s.page, End: s.end}, nil
}

// walk returns the directories that hold full pictures. It passes
// over masks, thumbnails and the levels of a pyramid, unless there is nothing else.
func (s *stack) walk() ([]picture, error) {
	var full []picture
	var first *ifd.Directory
	var tables uint64
	seen := map[uint64]bool{}
	for offset := s.file.First; offset != 0; {
		if seen[offset] {
			return nil, codec.Corrupt("the TIFF file's directories form a loop")
		}
		seen[offset] = true
		d, err := s.file.Directory(offset)
		if err != nil {
			return nil, err
		}
		// Otherwise a small file could have many large tables, and take quadratic time.
		if tables += d.Size(); !s.source.Has(0, tables) {
			return nil, codec.Corrupt("the TIFF file's directories overlap")
		}
		switch {
		case d.Has(tagDNGVersion):
			return nil, codec.Unsupported("camera raw (DNG)")
		case d.Has(tagLSMInfo):
			return nil, codec.Unsupported("Zeiss LSM") // its channels pose as colours, and its offsets wrap at 4 GB
		case d.Uint(tagSubfileType, 0)&(subfileReduced|subfileMask) == 0 && d.Uint(tagOldSubfileType, 1) != oldSubfileReduced:
			full = append(full, picture{offset, d.Uint(tagWidth, 0), d.Uint(tagHeight, 0), d.Has(tagTileWidth)})
		case d.Uint(tagSubfileType, 0)&(subfileReduced|subfileMask) == subfileMask && full != nil:
			s.masks[full[len(full)-1].offset] = offset
		}
		first, offset = cmp.Or(first, d), d.Next
	}
	switch {
	case first == nil:
		return nil, codec.Corrupt("the TIFF file has no directory")
	case full != nil:
		return s.mainPictures(full)
	case first.Has(tagSubDirectories):
		return nil, codec.Unsupported("TIFF whose picture is in a sub-directory (camera raw)")
	}
	return []picture{{offset: s.file.First}}, nil
}

// index counts the pages for which each directory stands.
func (s *stack) index(directories []picture) error {
	alone, shaped := len(directories) == 1, false
	var descriptions uint64
	s.runs = make([]run, len(directories))
	for i, picture := range directories {
		offset := picture.offset
		s.runs[i] = run{offset, s.pages}
		if i > 0 && !shaped { // only tifffile puts several runs in a file
			s.pages++
			continue
		}
		d, err := s.file.Directory(offset)
		if err != nil {
			return err
		}
		if i == 0 {
			start := d.First(tagDescription, 16)
			s.imageJ, shaped = bytes.HasPrefix(start, []byte("ImageJ=")), bytes.HasPrefix(start, []byte(`{"`))
		}
		// Many directories that share one long description would take quadratic time.
		if descriptions += d.Count(tagDescription); !s.source.Has(0, descriptions) {
			shaped = false
		}
		planes, err := s.planes(d, offset, alone)
		if err != nil {
			return err
		}
		s.pages += planes
	}
	return nil
}

// planes returns the number of pages for which a directory stands, once it is sure that the file holds them.
func (s *stack) planes(d *ifd.Directory, offset uint64, alone bool) (int, error) {
	claimed, program := s.claim(d, alone)
	if claimed <= 1 {
		return 1, nil
	}
	if program != byImageJ && program != byTifffile && program != byMetaMorph {
		return 0, codec.Unsupported("%s stack of %d pages with one directory", program, claimed)
	}
	p, err := s.readPage(offset)
	if err != nil {
		return 0, err
	}
	switch {
	case program != byMetaMorph && (p.compression.code != compressionNone || offset > p.offsets[0]):
		// Neither program writes a run like this: another copied one page, and the description with it.
		return 1, nil
	case p.contiguous == 0:
		return 0, codec.Unsupported("%s stack of %d compressed or scattered pages with one directory", program, claimed)
	case claimed > math.MaxInt64/p.contiguous || !s.source.Has(p.offsets[0], claimed*p.contiguous):
		return 0, codec.Corrupt("the file is truncated: it holds fewer than the %d pages of its %s stack", claimed, program)
	}
	return int(claimed), nil
}

// The programs whose runs are read.
const (
	byImageJ    = "ImageJ"
	byTifffile  = "tifffile"
	byMetaMorph = "MetaMorph STK"
)

var imageJCount = regexp.MustCompile(`(?m)^images=(\d+)`)

// claim returns how many pages a program's own fields give to a directory, and the program.
func (s *stack) claim(d *ifd.Directory, alone bool) (uint64, string) {
	const nihSlices = 260 // where NIH Image's header has the count
	switch {
	case !alone:
	case d.Has(tagMetaMorphPlanes):
		return d.Count(tagMetaMorphPlanes), byMetaMorph
	case d.Has(tagIPLabPlanes):
		return d.Uint(tagIPLabPlanes, 1), "IPLab"
	case s.imageJ:
		if match := imageJCount.FindSubmatch(d.Bytes(tagDescription)); match != nil {
			count, _ := strconv.ParseUint(string(match[1]), 10, 64) // too many digits give the largest number
			return count, byImageJ
		}
	case d.Has(tagNIHHeader):
		if header := d.Bytes(tagNIHHeader); len(header) >= nihSlices+2 {
			return uint64(s.file.Order.Uint16(header[nihSlices:])), "NIH Image"
		}
	}
	return shapedPlanes(d), byTifffile
}

// shapedPlanes reads the JSON in which tifffile gives the shape of a whole array,
// and says that it has left out all directories but the first.
func shapedPlanes(d *ifd.Directory) uint64 {
	var array struct {
		Shape     []float64
		Truncated bool
	}
	text := bytes.NewReader(d.Bytes(tagDescription))
	if json.NewDecoder(text).Decode(&array) != nil || !array.Truncated {
		return 1
	}
	planes := 1 / (float64(d.Uint(tagWidth, 1)) * float64(d.Uint(tagHeight, 1)) * float64(d.Uint(tagSamplesPerPixel, 1)))
	for _, length := range array.Shape {
		planes *= length
	}
	if !(planes > 1) {
		return 1
	}
	return uint64(math.Round(min(planes, 1<<62)))
}

func (s *stack) runOf(index int) run {
	return s.runs[sort.Search(len(s.runs), func(i int) bool { return s.runs[i].first > index })-1]
}

// locate returns a page whose pixels the file is known to hold.
func (s *stack) locate(index int) (*page, error) {
	r := s.runOf(index)
	p, err := s.readPage(r.directory)
	if err != nil {
		return nil, err
	}
	for i := range p.offsets {
		p.offsets[i] += uint64(index-r.first) * p.contiguous
	}
	return p, p.checkBlocks()
}

func (s *stack) page(index int) (codec.Page, error) {
	p, err := s.locate(index)
	if err != nil {
		return codec.Page{}, err
	}
	if p.isInt64() {
		p.stored.Depth, p.shape.Depth = s.int64Depth(), s.int64Depth()
	}
	metadata := readMetadata(p.directory, s.file.Order, index == s.runOf(index).first)
	metadata.NoAlpha, metadata.Packing = p.independent, p.packing()
	var warnings []string
	if p.photometric == colorsCMYK {
		p.press, warnings = profile.TakePress(&metadata)
	}
	if s.slide {
		metadata = slideMetadata(metadata, p)
	} else if s.allPages > 0 && index == 0 {
		metadata.Description, _, _ = describe.WithoutSidePictures(metadata.Description, s.allPages) // Open has met any error
	}
	picture := codec.Page{
		Shape: p.shape, Orientation: p.directory.Orientation(), Metadata: metadata, Decode: p.decode, DecodeIndices: p.decodeIndices,
		Warnings: func() []string { return warnings },
	}
	picture.Shape.NoData = p.noData()
	picture = s.withImageJ(p.withGapEntry(picture), p, index)
	if mask, ok := s.masks[s.runOf(index).directory]; ok {
		return s.masked(picture, mask)
	}
	return picture, nil
}
