package heif

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dynlib"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// These point to libheif's heif_context, heif_image_handle and heif_image.
type (
	session uintptr
	handle  uintptr
	decoded uintptr
)

// libheif has the functions of libheif/heif.h that are called. Version 1.12 has them all.
type libheif struct {
	NewSession  func() session                                           `c:"heif_context_alloc"`
	FreeSession func(session)                                            `c:"heif_context_free"`
	LimitSide   func(session, int32)                                     `c:"heif_context_set_maximum_image_size_limit"`
	Read        func(s session, file []byte, size int, _ uintptr) status `c:"heif_context_read_from_memory_without_copy"`
	Pictures    func(session) int32                                      `c:"heif_context_get_number_of_top_level_images"`
	Primary     func(session, *handle) status                            `c:"heif_context_get_primary_image_handle"`
	FreeHandle  func(handle)                                             `c:"heif_image_handle_release"`

	Width           func(handle) int32 `c:"heif_image_handle_get_width"`
	Height          func(handle) int32 `c:"heif_image_handle_get_height"`
	Bits            func(handle) int32 `c:"heif_image_handle_get_luma_bits_per_pixel"`
	HasAlpha        func(handle) int32 `c:"heif_image_handle_has_alpha_channel"`
	IsPremultiplied func(handle) int32 `c:"heif_image_handle_is_premultiplied_alpha"`
	HasDepthMap     func(handle) int32 `c:"heif_image_handle_has_depth_image"`

	ProfileSize    func(handle) uint64               `c:"heif_image_handle_get_raw_color_profile_size"`
	Profile        func(handle, []byte) status       `c:"heif_image_handle_get_raw_color_profile"`
	CodePoints     func(handle, **codePoints) status `c:"heif_image_handle_get_nclx_color_profile"`
	FreeCodePoints func(*codePoints)                 `c:"heif_nclx_color_profile_free"`

	Blocks    func(h handle, kind string, ids []uint32, most int32) int32 `c:"heif_image_handle_get_list_of_metadata_block_IDs"`
	BlockType func(h handle, id uint32) string                            `c:"heif_image_handle_get_metadata_content_type"`
	BlockSize func(h handle, id uint32) uint64                            `c:"heif_image_handle_get_metadata_size"`
	Block     func(h handle, id uint32, data []byte) status               `c:"heif_image_handle_get_metadata"`

	Decode        func(h handle, out *decoded, space, layout int32, _ uintptr) status `c:"heif_decode_image"`
	DecodedWidth  func(d decoded, plane int32) int32                                  `c:"heif_image_get_width"`
	DecodedHeight func(d decoded, plane int32) int32                                  `c:"heif_image_get_height"`
	DecodedBits   func(d decoded, plane int32) int32                                  `c:"heif_image_get_bits_per_pixel_range"`
	Plane         func(d decoded, plane int32, stride *int32) *byte                   `c:"heif_image_get_plane_readonly"`
	FreeDecoded   func(decoded)                                                       `c:"heif_image_release"`
}

// The values of libheif's enumerations. A layout with alpha is the next after its own.
const (
	spaceRGB, spaceAsCoded                  = 1, 99
	layoutRGB8, layoutRGB16, layoutAsCoded  = 10, 14, 99 // 16 bits are little-endian
	planeLuma, planeAlpha, planeInterleaved = 0, 6, 10
)

// codePoints is the start of an nclx profile, whose numbers are those of ITU-T H.273.
type codePoints struct {
	_, primaries, curve, _ int32
	fullRange              bool
}

// codePoints returns a picture's, and for one without any, zeros and the full range.
func (lib *libheif) codePoints(h handle) codePoints {
	var points *codePoints
	if lib.CodePoints(h, &points).err() != nil {
		return codePoints{fullRange: true}
	}
	defer lib.FreeCodePoints(points)
	return *points
}

var library = sync.OnceValues(func() (*libheif, error) {
	lib, err := dynlib.Load[libheif](dynlib.Library{Name: "libheif", Version: "1", Debian: "libheif1", Homebrew: "libheif"})
	if err != nil {
		return nil, codec.Unsupported("HEIC and AVIF without libheif: %v", err)
	}
	return lib, nil
})

// A status is a heif_error. Its message lasts only as long as the object that gave it.
type status struct {
	Code, Subcode int32
	Message       *byte
}

func (s status) err() error {
	const (
		unsupportedFile, unsupportedFeature, noMemory, noPlugin = 3, 4, 6, 11
		securityLimit, unsupportedCodec                         = 1000, 3000
	)
	if s.Code == 0 {
		return nil
	}
	length := 0
	for s.Message != nil && *(*byte)(unsafe.Add(unsafe.Pointer(s.Message), length)) != 0 {
		length++
	}
	message := "libheif: " + strings.Join(strings.Fields(string(unsafe.Slice(s.Message, length))), " ")
	switch {
	case s.Code == noMemory || s.Subcode == securityLimit:
		return fmt.Errorf("%w: %s", codec.ErrLimit, message)
	case s.Code == noPlugin || s.Subcode == unsupportedCodec:
		return codec.Unsupported("%s; on Debian, install libheif-plugin-libde265 for HEIC and libheif-plugin-dav1d for AVIF", message)
	case s.Code == unsupportedFile || s.Code == unsupportedFeature:
		return codec.Unsupported("%s", message)
	}
	return codec.Corrupt("%s", message)
}
