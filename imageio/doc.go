// Package imageio reads and writes image files as [imageops.Image] values, with
// the channels and the depth that the files have. It reads PNG, JPEG, TIFF, WebP,
// BMP, GIF, PNM, PFM and NumPy's .npy, and writes them all. It also reads HEIC and AVIF.
//
// Writing WebP takes the system's libwebp, and reading HEIC and AVIF its libheif, 1.12 or
// later. Each is opened when it is first needed. If it is missing, the error wraps
// [ErrUnsupported] and says what to install. A build with the tag noopencl opens neither,
// and is static.
//
// A file is known by its content, not its name. Its orientation tag is applied,
// so the image is upright. Nothing is cut short or changed in silence: an
// animation or a rare kind of file is refused by name, and what a format cannot
// hold is reported through [WithWarnings]. [Save] writes a file whole or not at all.
//
// [Load] and [Decode] give the pixels of a single picture. A [Reader] also gives
// the shape before any decoding, the [Metadata] and the pages of a stack, and
// decodes into the caller's memory. A [StackWriter] writes pages one by one.
// [LoadVolume] makes one image of a stack's slices, and [Save] writes such a volume.
// Pictures that follow one another in a file are a stack too, and [Frames] gives
// them as they arrive in a pipe. Calls of [Encode] on one writer make such a file.
//
// An error about a file's content wraps [ErrCorrupt], [ErrUnsupported] or
// [ErrLimit]. Errors of the file system, the reader or the context wrap none of them.
//
// # Damaged and unusual files
//
// A broken Exif block is ignored. Thumbnails, previews, gain maps, a slide's label
// and the reduced levels of a TIFF pyramid are passed over;
// [Reader.Warnings] names those that are a loss. A TIFF picture's mask becomes
// its alpha or its no-data value. Before an image
// is allocated, the file must be long enough to hold its pixels at its
// compression's best ratio; lossless WebP has no such ratio. The chroma of YCbCr
// is interpolated as libjpeg and libwebp do it, and in a TIFF without JPEG it is
// repeated, as libtiff does it.
//
// In PNG, the checksums of the pixels and of every chunk that they depend on are
// verified. As in libpng, data past the last row and a tRNS chunk that is late or
// of the wrong length are passed over, and an index past the palette is black.
//
// In JPEG, the pixels are libjpeg's. CMYK is taken as Adobe's programs write it,
// with 255 for no ink. Fill bytes, stray bytes between segments, trailing data
// and a missing end marker after complete data are accepted. Data that ends early
// or does not decode is an error, never grey fill. JPEG has no checksum, so damage
// that still decodes goes unnoticed. A progressive file whose scans leave out the
// finer detail is shown as it is, without libjpeg's smoothing.
//
// In TIFF, a loop of directories is corrupt, and so is a stack that holds fewer
// planes than it claims.
//
// In HEIC and AVIF, the primary picture is read. The limit on pixels is applied to
// every size that the container states, before libheif sees the file. Only libheif itself
// can refuse compressed data that is larger than stated, which old versions do not.
//
// In BMP, the fourth byte of a plain 32-bit pixel is alpha, as OpenCV writes it,
// unless it is zero throughout. Bit fields are scaled to the full range of 8 bits,
// or of 16 if a field has more than 8. Pixels that run lengths skip take the
// palette's first colour.
//
// To tell its depth, a file of int64 is read once more when it is opened. So is a
// .npy file of four float channels, to tell whether the last is alpha.
//
// In GIF, the image has the size of the screen. It is transparent around a
// smaller frame, and a larger frame enlarges it, as in browsers. A file without
// its last byte counts as truncated, since frames may be missing.
//
// In PNM, a sample above maxval is corrupt. A plain file need not end in white
// space, so one that is cut within its very last number goes unnoticed. Of PFM's
// scale, only the sign counts.
//
// A .npy stack in Fortran order is held in memory whole, because each page is
// spread over the file.
//
// # Files that are refused by name
//
// Besides animations and the formats that are not read at all, these rare kinds
// give [ErrUnsupported]:
//
//   - PNG with critical chunks that the standard does not define.
//   - JPEG that is 12-bit, arithmetic, lossless, hierarchical or JPEG-LS, or has
//     fractional sampling (3 to 2), two or more than four components, several
//     frames (MPO) or a late height (DNL).
//   - TIFF compressed as old-style JPEG, 12-bit JPEG, JPEG 2000, JPEG XL, WebP,
//     LZMA, LERC or something rarer, or in CCITT's uncompressed mode.
//   - TIFF in Lab, LogLuv or inks other than CMYK; with 24-bit floats, complex
//     samples, channels of different depths, more than one sample beyond the
//     colours, alpha beside 9 to 15 bits, or associated alpha beside signed or
//     32-bit integers; white-is-zero, palette or CMYK
//     with float, signed or 32-bit samples; and subsampled YCbCr with planes, alpha or a
//     predictor.
//   - TIFF that is camera raw, Zeiss LSM, a volume (ImageDepth), compressed STK,
//     an NIH Image or IPLab stack, a Ventana slide, a Leica slide of several regions, or sparse.
//   - BMP with JPEG or PNG inside, in CMYK, with 64 bits a pixel, or with OS/2's
//     Huffman or 24-bit runs.
//   - GIF with no colour table.
//   - PAM with more than four channels or with tuples other than grey and RGB, and XV
//     thumbnails.
//   - Arrays of records, complex numbers, long doubles, strings, dates or objects.
//
// A WebP animation of one frame that fills the canvas is read.
//
// # How files are written
//
// The bytes written do not depend on the number of cores. Go has no RGB type, so
// an [image.RGBA] is written with four channels even when it is opaque.
//
// PNG is written in bands of 1 MB on all cores. [Fast] picks each band's filter
// from a sample, and uses Huffman codes alone unless a search for repeats pays,
// as it does on drawings and masks. [Best] also tries a filter for each row and
// deflate's level 9, and keeps the smallest.
//
// JPEG is written in bands on all cores, which restart markers join.
//
// TIFF has uncompressed strips under Fast. Best deflates on all cores, with no
// predictor, which ImageJ 1.53 would not undo. For ImageJ's sake too, 16-bit colour with four
// channels or several pages stays uncompressed unless it is georeferenced. An unknown
// resolution is written as 1 with no unit.
//
// BMP is uncompressed, with grey as a palette and alpha under a version 5 header.
// PNM is raw, and PFM and .npy are little-endian. PBM's black and white, and
// GIF's transparency, are parted at half.
//
// # Why the codecs are our own
//
// Each format is a package under internal/format/codec. Its decoder writes into
// the caller's image, and a second copy is made only for a picture that must be
// turned, and for WebP, HEIC and AVIF. The packages for PNG and TIFF give their own reasons.
//
//   - Inflating is the one part of reading a PNG that no other core can take
//     over. On a photo, ours runs 2.7 to 5.5 times fewer instructions than
//     klauspost/compress, by the file's writer (cachegrind, amd64). The encoder
//     uses that library to find repeats. The decoder needs about 5 MB of buffers.
//   - image/jpeg refuses subsampled progressive files with restart markers and
//     unusual sampling, cannot decode into the caller's memory, and uses one core.
//   - x/image/ccitt lacks run-length and two-dimensional Group 3. TIFF's LZW,
//     deflate and zstd do come from libraries.
//   - x/image/webp decodes WebP's planes, but it skips metadata and returns
//     studio-range YCbCr as full range, which makes black 16 and white 235. It has no
//     encoder, and gen2brain/webp opens libwebp at the start of every program.
//   - x/image/bmp lacks run lengths, 16 bits, most bit fields and OS/2.
//   - image/gif counts frames only by decoding them all, and loses the colour of
//     transparent pixels. It does write our files, but its own palette is fixed,
//     and its dithering tries every entry for every pixel.
//   - Neither the standard library nor x/image has PNM or PFM.
package imageio

import "github.com/clkit-go/clkit/internal/format/codec"

var (
	// ErrCorrupt is wrapped by the error for a file that is empty, truncated or
	// against its format's rules.
	ErrCorrupt = codec.ErrCorrupt
	// ErrUnsupported is wrapped by the error for a format, or a feature of one,
	// that cannot be read or written. The error names it. It wraps [errors.ErrUnsupported].
	ErrUnsupported = codec.ErrUnsupported
	// ErrLimit is wrapped by the error for a picture of a gigapixel or more (see
	// [WithMaxPixels]), and for an image too large for the format it is to be written in.
	ErrLimit = codec.ErrLimit
)
