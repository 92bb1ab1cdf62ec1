package webp

import (
	"bytes"
	"fmt"
	"sync"
	"unsafe"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dynlib"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// libwebp has the functions of webp/encode.h that are called.
type libwebp struct {
	InitConfig  func(c *config, preset int32, quality float32, abi int32) int32 `c:"WebPConfigInitInternal"`
	ImportRGB   func(p *picture, pixels []byte, stride int32) int32             `c:"WebPPictureImportRGB"`
	ImportRGBA  func(p *picture, pixels []byte, stride int32) int32             `c:"WebPPictureImportRGBA"`
	Encode      func(c *config, p *picture) int32                               `c:"WebPEncode"`
	FreePicture func(p *picture)                                                `c:"WebPPictureFree"`
	FreeWritten func(w *memoryWriter)                                           `c:"WebPMemoryWriterClear"`
	WriteMemory uintptr                                                         `c:"WebPMemoryWrite"`
}

// abiVersion is that of these structs. libwebp refuses it if its own upper byte differs.
const abiVersion = 0x020e

type config struct {
	lossless int32
	quality  float32 // for lossless data, the effort
	method   int32   // the effort, from 0 to 6
	_        [21]int32
	exact    int32 // keep the colours of transparent pixels
	_        [4]int32
}

// A picture is ready for use when it is zero.
type picture struct {
	useARGB, _    int32
	width, height int32
	_             [80]byte
	write         uintptr
	writer        *memoryWriter
	_             [24]byte
	failure       int32
	_             [116]byte
}

type memoryWriter struct {
	data *byte
	size uintptr
	_    [16]byte
}

var library = sync.OnceValues(func() (*libwebp, error) {
	lib, err := dynlib.Load[libwebp](dynlib.Library{Name: "libwebp", Version: "7", Debian: "libwebp7", Homebrew: "webp"})
	if err != nil {
		return nil, codec.Unsupported("writing WebP without libwebp: %v", err)
	}
	return lib, nil
})

// CheckEncoder says what to install, unless [Encode] can work.
func CheckEncoder() error {
	_, err := library()
	return err
}

// load copies 8-bit RGB or RGBA into libwebp's memory. The function that it returns
// makes a file without metadata of the copy, and frees that.
func (lib *libwebp) load(img *imageops.Image, o codec.Options) (compress func() ([]byte, error), err error) {
	settings, written := new(config), new(memoryWriter)
	if lib.InitConfig(settings, 0, float32(o.Quality), abiVersion) == 0 {
		return nil, codec.Unsupported("writing WebP with this version of libwebp")
	}
	p := &picture{width: int32(img.Width), height: int32(img.Height), write: lib.WriteMemory, writer: written}
	if o.Lossless {
		p.useARGB, settings.lossless, settings.exact = 1, 1, 1
	}
	switch best := o.Compression == codec.Best; {
	case o.Lossless && best:
		settings.method, settings.quality = 5, 90 // cwebp's -z 8
	case o.Lossless:
		settings.method, settings.quality = 2, 25 // -z 2
	case best:
		settings.method = 6
	}
	copyIn := lib.ImportRGB
	if img.Channels == 4 {
		copyIn = lib.ImportRGBA
	}
	if copyIn(p, img.Pix, int32(img.RowBytes())) == 0 {
		lib.FreePicture(p)
		return nil, p.err()
	}
	return func() ([]byte, error) {
		defer lib.FreePicture(p)
		defer lib.FreeWritten(written)
		if lib.Encode(settings, p) == 0 {
			return nil, p.err()
		}
		return bytes.Clone(unsafe.Slice(written.data, written.size)), nil
	}, nil
}

func (p *picture) err() error {
	switch p.failure {
	case 1, 2, 8:
		return fmt.Errorf("%w: libwebp has run out of memory", codec.ErrLimit)
	case 6, 7, 9:
		return fmt.Errorf("%w: the picture has more detail than WebP can hold: lower the quality or the size", codec.ErrLimit)
	}
	return fmt.Errorf("libwebp failed with the code %d", p.failure)
}
