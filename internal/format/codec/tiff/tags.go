// Package tiff reads and writes TIFF and BigTIFF files, and stacks of pages.
//
// It is our own because x/image/tiff refuses floats, signed samples, grey with
// alpha, planes, BigTIFF and stacks, and inverts some Group 4 files.
package tiff

import "github.com/clkit-go/clkit/internal/format/codec/ifd"

const (
	tagSubfileType     ifd.Tag = 254
	tagOldSubfileType  ifd.Tag = 255
	tagWidth           ifd.Tag = 256
	tagHeight          ifd.Tag = 257
	tagBitsPerSample   ifd.Tag = 258
	tagCompression     ifd.Tag = 259
	tagPhotometric     ifd.Tag = 262
	tagFillOrder       ifd.Tag = 266
	tagDescription     ifd.Tag = 270
	tagStripOffsets    ifd.Tag = 273
	tagSamplesPerPixel ifd.Tag = 277
	tagRowsPerStrip    ifd.Tag = 278
	tagStripByteCounts ifd.Tag = 279
	tagXResolution     ifd.Tag = 282
	tagYResolution     ifd.Tag = 283
	tagPlanar          ifd.Tag = 284
	tagGroup3Options   ifd.Tag = 292
	tagResolutionUnit  ifd.Tag = 296
	tagSoftware        ifd.Tag = 305
	tagPredictor       ifd.Tag = 317
	tagColorMap        ifd.Tag = 320
	tagTileWidth       ifd.Tag = 322
	tagTileHeight      ifd.Tag = 323
	tagTileOffsets     ifd.Tag = 324
	tagTileByteCounts  ifd.Tag = 325
	tagSubDirectories  ifd.Tag = 330
	tagInkSet          ifd.Tag = 332
	tagExtraSamples    ifd.Tag = 338
	tagSampleFormat    ifd.Tag = 339
	tagJPEGTables      ifd.Tag = 347
	tagLumaWeights     ifd.Tag = 529
	tagSubsampling     ifd.Tag = 530
	tagReferenceLevels ifd.Tag = 532
	tagImageDepth      ifd.Tag = 32997
	tagMetaMorphPlanes ifd.Tag = 33629
	tagIPLabPlanes     ifd.Tag = 34122
	tagLSMInfo         ifd.Tag = 34412
	tagICC             ifd.Tag = 34675
	tagMakerNote       ifd.Tag = 37500
	tagGDAL            ifd.Tag = 42112
	tagNoData          ifd.Tag = 42113
	tagNIHHeader       ifd.Tag = 43314
	tagDNGVersion      ifd.Tag = 50706
	tagHamamatsu       ifd.Tag = 65420
)

// The bits of tagSubfileType.
const (
	subfileReduced = 1
	subfileMask    = 4
)

// The value of tagOldSubfileType for a thumbnail.
const oldSubfileReduced = 2

// The values of tagCompression.
const (
	compressionNone       = 1
	compressionFaxRuns    = 2
	compressionGroup3     = 3
	compressionGroup4     = 4
	compressionLZW        = 5
	compressionJPEG       = 7
	compressionDeflate    = 8
	compressionPackBits   = 32773
	compressionOldDeflate = 32946
	compressionZstd       = 50000
)

// The values of tagPhotometric.
const (
	whiteIsZero = 0
	blackIsZero = 1
	colorsRGB   = 2
	paletted    = 3
	maskOnly    = 4
	colorsCMYK  = 5
	colorsYCbCr = 6
)

// The values of tagPredictor.
const (
	predictorNone        = 1
	predictorDifferences = 2
	predictorFloat       = 3
)

// The values of tagExtraSamples.
const (
	extraUnspecified = 0
	alphaAssociated  = 1
	alphaStraight    = 2
)

// The values of tagSampleFormat.
const (
	formatUnsigned  = 1
	formatSigned    = 2
	formatFloat     = 3
	formatUndefined = 4
)

// The names by which the values that are not read are refused.
var (
	otherCompressions = map[uint64]string{
		6: "old-style JPEG", 32766: "NeXT", 32771: "word-aligned CCITT", 32909: "PixarLog", 34892: "lossy JPEG (camera raw)", 32809: "ThunderScan",
		33003: "JPEG 2000", 33005: "JPEG 2000", 34661: "JBIG", 34676: "SGI Log", 34677: "SGI Log",
		34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA", 50001: "WebP", 50002: "JPEG XL", 52546: "JPEG XL",
	}
	otherColors = map[uint64]string{
		4: "transparency mask", 8: "CIELAB", 9: "ICC Lab", 10: "ITU Lab",
		32803: "camera raw", 32844: "LogL", 32845: "LogLuv", 34892: "camera raw",
	}
)
