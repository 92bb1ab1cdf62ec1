package tiff

import (
	"bufio"
	"errors"
	"io"
	"math/bits"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A faxReader expands the three CCITT codings into rows of packed bits, in which
// what the coding calls black is 1, whichever colour 1 then means.
//
// A row is held as its changes: the rising positions at which the colour flips,
// starting from white. It is coded either as run lengths, or by how far each change
// lies from the matching one in the row above. A run of length 0 leaves two changes
// in one place. They paint nothing, but the writers of such runs match the next row
// against them, and so does libtiff.
type faxReader struct {
	input  *bufio.Reader
	window uint32 // its lowest held bits are the next to read
	held   int
	padded int // the zero bits that have stood in for bytes past the end

	page           *page
	changes, above []int
	row, pending   []byte
}

var (
	errFaxCode      = errors.New("invalid code word")
	errFaxRun       = errors.New("a run leaves its row")
	errFaxEmptyRuns = errors.New("a row has too many runs of length 0")
)

func newFaxReader(input *bufio.Reader, p *page) *faxReader {
	return &faxReader{input: input, page: p, row: make([]byte, (p.blockWidth+7)/8)}
}

func (f *faxReader) Read(dst []byte) (int, error) {
	if len(f.pending) == 0 {
		f.changes, f.above = f.above[:0], f.changes
		err := f.readRow()
		if f.padded > f.held || err != nil && f.padded > 0 {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		f.paint()
		f.pending = f.row
	}
	n := copy(dst, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func (f *faxReader) readRow() error {
	switch f.page.compression.code {
	case compressionGroup4:
		return f.readRelative()
	case compressionFaxRuns:
		f.held -= f.held % 8 // each row begins a byte
	default:
		f.skipEndOfLine()
		if f.page.twoDimFax && f.take(1) == 0 {
			return f.readRelative()
		}
	}
	for x := 0; x < f.page.blockWidth; {
		var err error
		if x, err = f.readRun(x); err != nil {
			return err
		}
		// Here alone, libtiff drops an empty white run that has an empty black one after it.
		if n := len(f.changes); n%2 == 0 && x == f.changeAt(f.changes, n-3) {
			f.changes = f.changes[:n-2]
		}
	}
	return nil
}

// skipEndOfLine passes eleven or more zeros and a one, which some writers leave out.
func (f *faxReader) skipEndOfLine() {
	for zeros := f.peek(11) == 0; zeros && f.padded <= f.held; {
		zeros = f.take(1) == 0
	}
}

// readRun reads a run of the present colour that begins at x, and returns its end.
func (f *faxReader) readRun(x int) (int, error) {
	words := &faxWords()[len(f.changes)%2]
	for {
		word := words[f.peek(maxWordBits)]
		f.held -= int(word.bits)
		switch x += int(word.run); {
		case word.bits == 0:
			return 0, errFaxCode
		case x > f.page.blockWidth:
			return 0, errFaxRun
		case word.run < 64: // a longer one is followed by the rest
			return x, f.flip(x)
		}
	}
}

// flip records a change. Runs of length 0 could otherwise go on for ever.
func (f *faxReader) flip(x int) error {
	if f.changes = append(f.changes, x); len(f.changes) > 2*f.page.blockWidth+64 {
		return errFaxEmptyRuns
	}
	return nil
}

// readRelative reads a row that is coded against the row above. The zeros with
// which a code word begins tell its mode.
func (f *faxReader) readRelative() (err error) {
	match := 0 // the first change above that lies right of x, and flips the present colour
	for x := 0; x < f.page.blockWidth && err == nil; {
		for len(f.changes) > 0 && f.changeAt(f.above, match) <= x {
			match += 2
		}
		zeros := 7 - bits.Len32(f.peek(7))
		f.held -= min(zeros+1, 7)
		switch zeros {
		case 2: // horizontal: two runs
			if x, err = f.readRun(x); err == nil {
				x, err = f.readRun(x)
			}
		case 3: // pass: a run above has none below it
			x, match = f.changeAt(f.above, match+1), match+2
		case 6:
			err = codec.Unsupported("TIFF with CCITT's uncompressed mode")
		case 7:
			err = errFaxCode
		default: // vertical: up to three pixels to the left or right
			shift := [...]int{1: 1, 4: 2, 5: 3}[zeros]
			if shift != 0 && f.take(1) == 0 {
				shift = -shift
			}
			to := f.changeAt(f.above, match) + shift
			if to < x || to > f.page.blockWidth {
				return errFaxRun
			}
			if x, err = to, f.flip(to); shift < 0 {
				match--
			} else {
				match++
			}
		}
	}
	return err
}

// changeAt takes the row's ends for the changes before the first and after the last.
func (f *faxReader) changeAt(changes []int, i int) int {
	switch {
	case i < 0:
		return 0
	case i < len(changes):
		return changes[i]
	}
	return f.page.blockWidth
}

// paint turns the changes into bits.
func (f *faxReader) paint() {
	clear(f.row)
	for i := 0; i < len(f.changes); i += 2 {
		end := f.page.blockWidth
		if i+1 < len(f.changes) {
			end = f.changes[i+1]
		}
		for x := f.changes[i]; x < end; {
			n := min(8-x%8, end-x)
			f.row[x/8] |= byte(0xff) << (8 - n) >> (x % 8)
			x += n
		}
	}
}

// peek returns the next n bits. Past the end they are zeros, with which no code word is made.
func (f *faxReader) peek(n int) uint32 {
	for ; f.held < n; f.held += 8 {
		b, err := f.input.ReadByte()
		if err != nil {
			f.padded += 8
		}
		f.window = f.window<<8 | uint32(b)
	}
	return f.window >> (f.held - n) & (1<<n - 1)
}

func (f *faxReader) take(n int) uint32 {
	v := f.peek(n)
	f.held -= n
	return v
}
