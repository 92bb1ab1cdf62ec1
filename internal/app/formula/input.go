package formula

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/sniff"
	"github.com/clkit-go/clkit/internal/format/phrase"
	"github.com/clkit-go/clkit/internal/format/table"
)

// An Input is a file that has been read.
type Input struct {
	Name   string     `json:"name"`
	Path   string     `json:"path"`
	Format string     `json:"format"`
	Shape  []int      `json:"shape"`
	Type   dtype.Type `json:"type"` // as stored

	held *arrayfile.Array // in a type that devices hold
}

func (in Input) String() string {
	return fmt.Sprintf("%s (%s %v)", work.StreamName(in.Path, "standard input"), phrase.Shape(in.Shape), in.Type)
}

// widened has a type that devices hold for each that they do not.
var widened = map[dtype.Type]dtype.Type{
	dtype.Int8: dtype.Int32, dtype.Int16: dtype.Int32, dtype.Uint16: dtype.Int32, dtype.Uint64: dtype.Int64, dtype.Half: dtype.Float32,
}

// Read reads a .npy file, a table or a picture. options.Type converts all but complex numbers.
func Read(ctx context.Context, name, path string, stdin io.Reader, options table.Options) (Input, error) {
	in, source, shown, warn := Input{Name: name, Path: path}, stdin, work.StreamName(path, "standard input"), options.Warn
	options.KeepDigits, options.Warn = true, func(message string) { warn(shown + ": " + message) }
	if path != work.StandardStream {
		file, err := os.Open(path)
		if err != nil {
			return in, err
		}
		defer file.Close()
		source = file
	}
	stored, err := in.decode(ctx, source, options)
	if err != nil {
		return in, work.Naming(shown, err)
	}
	in.Shape, in.Type, in.held = append([]int{}, stored.Squeezed()...), stored.Type(), stored
	if in.Type != dtype.Complex64 && options.Type != 0 || !expr.Holds(in.Type) {
		in.held, err = stored.As(cmp.Or(options.Type, widened[in.Type]))
	}
	if err != nil && !errors.Is(err, hostmem.ErrTooLittle) {
		err = fmt.Errorf("%w; --type float64 reads it", err)
	}
	if err != nil {
		return in, work.Naming(shown, err)
	}
	return in, nil
}

// decode goes by the content, unless the name is a table's: a header may begin as PNM or BMP does.
func (in *Input) decode(ctx context.Context, r io.Reader, options table.Options) (*arrayfile.Array, error) {
	start, r, err := peek(r, sniff.Length)
	if err != nil {
		return nil, err
	}
	kind, _ := sniff.Format(codec.NewSource(bytes.NewReader(start)))
	byName := arrayfile.Formats[strings.ToLower(strings.TrimPrefix(filepath.Ext(in.Path), "."))]
	if kind != "" && kind != "NPY" && byName == 0 && !bytes.ContainsAny(start[2:min(3, len(start))], ",;") {
		in.Format = strings.ToLower(kind)
		return readPicture(ctx, r, options)
	}
	a, err := arrayfile.ReadAsStored(ctx, r, options)
	if err == nil {
		in.Format = a.Format.String()
	}
	return a, err
}

// peek returns up to n bytes, and a reader of all of r. That is r itself if it can seek, since
// a file's size tells a reader how much memory to take.
func peek(r io.Reader, n int64) ([]byte, io.Reader, error) {
	start, err := io.ReadAll(io.LimitReader(r, n))
	if file, ok := r.(io.Seeker); ok && err == nil {
		if _, err := file.Seek(-int64(len(start)), io.SeekCurrent); err == nil {
			return start, r, nil
		}
	}
	return start, io.MultiReader(bytes.NewReader(start), r), err
}

// readPicture returns pages × rows × columns × channels, without a lone page or channel.
func readPicture(ctx context.Context, r io.Reader, options table.Options) (*arrayfile.Array, error) {
	file, err := imageio.NewReader(r)
	if err != nil {
		return nil, err
	}
	shape, pages := file.Shape(), file.Pages()
	if err := hostmem.Check(float64(shape.NumBytes()) * float64(pages+1)); err != nil {
		return nil, err
	}
	var samples []byte
	for i := range pages {
		page, err := file.Page(i)
		if err != nil {
			return nil, err
		}
		if page.Shape().Layout() != shape.Layout() {
			return nil, fmt.Errorf("an array needs pages of one shape, but page 1 is %v and page %d is %v", shape, i+1, page.Shape())
		}
		stored, err := storedSamples(ctx, page)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			samples = slices.Grow(stored, (pages-1)*len(stored))
		} else {
			samples = append(samples, stored...)
		}
	}
	if mark, ok := shape.NoData.Value(); ok {
		options.Warnf("cells without data count as their stored value, %v; where() can leave them out", mark)
	}
	sides := []int{shape.Height, shape.Width}
	if pages > 1 {
		sides = slices.Insert(sides, 0, pages)
	}
	if shape.Channels > 1 {
		sides = append(sides, shape.Channels)
	}
	return &arrayfile.Array{Shape: sides, Values: dtype.ForImages[shape.Depth].Slice(samples)}, nil
}

// storedSamples undoes the stretch that decoding gives to a PNM's maxval, and to grey of under 8 bits.
func storedSamples(ctx context.Context, page *imageio.Reader) ([]byte, error) {
	img, err := page.Decode(ctx)
	if err != nil {
		return nil, err
	}
	if p := page.Metadata().Packing; p.Palette == nil {
		if stored, err := (codec.Packing{Bits: p.Bits, MaxValue: p.MaxValue}).Pack(img); err != nil {
			return nil, err
		} else if stored != nil {
			img = stored
		}
	}
	return img.Pix, nil
}

// SecondsInGo returns about how long one core would take over the formula.
func (f *Formula) SecondsInGo(inputs []Input) float64 {
	const eachOperation = 2e-9
	elements, shapes := 1.0, [][]int{nil}
	for _, in := range inputs {
		elements, shapes = max(elements, float64(in.held.Len())), append(shapes, in.Shape)
	}
	if common, err := lazy.CommonShape("", shapes...); err == nil {
		elements = max(elements, float64(expr.Count(common)))
	}
	if strings.Contains(f.source, "matmul") {
		elements *= math.Sqrt(elements) / 8
	}
	return eachOperation * elements * float64(f.operations)
}
