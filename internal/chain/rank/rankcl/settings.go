package rankcl

import (
	"embed"

	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/chain/rank/rankcl", kernelFiles) }

var (
	operation = schedule.Register(schedule.Operation{
		Name: "median", Help: "median, erode and dilate", Turn: 2, Weight: 4, Kernels: []string{"internal/chain/rank/rankcl/*.cl"},
	})

	groupItems = operation.Declare(schedule.Setting{Name: "median.group", Help: "GPU networks and bit planes: work-items in a group",
		Default: 128, Min: 1, GPU: []int{64, 256}})
	blockBytes = operation.Declare(schedule.Setting{Name: "median.block", Help: "CPU networks: bytes of each row that a work-item takes",
		Default: 1024, Min: 32, Max: 1 << 16, CPU: []int{512, 2048, 256}, Only: "network"})
	networkRows = operation.Declare(schedule.Setting{Name: "median.rows", Help: "networks: rows that a work-item makes",
		Varies: "8 to 32, by size", Min: 1, Max: 64, GPU: []int{8, 4, 16}, CPU: []int{16, 8, 32}, Only: "network"})
	stripRows = operation.Declare(schedule.Setting{Name: "median.strip", Help: "GPU: the most rows that a group walks down",
		Varies: "128 for bit planes; 512 for histograms", Min: 1, Max: 1 << 16, GPU: []int{64, 256, 1024}, Only: "large"})
	unrollHalves = operation.Declare(schedule.Setting{Name: "median.unroll", Help: "GPU networks of bytes: 1 gives even and odd samples code of their own",
		Varies: "1 for small networks", Max: 1, GPU: []int{0, 1}, Only: "network"})
	bySums = operation.Declare(schedule.Setting{Name: "median.sums", Help: "GPU networks: of four exchanges, how many find the maximum by a sum",
		Varies: "2 on Hopper from size 5, else 0", Max: 4, GPU: []int{0, 1, 2, 3}, Only: "network"})
	sliderItems = operation.Declare(schedule.Setting{Name: "median.sliders", Help: "GPU histograms: work-items in a group that slides them",
		Default: 32, Min: 2, Max: 32, GPU: []int{16}, Only: "large"})
	waveTiles = operation.Declare(schedule.Setting{Name: "median.wave", Help: "GPU sorted tiles: tiles in one launch, for each compute unit",
		Default: 36, Min: 1, Max: 1024, GPU: []int{18, 72}, Only: "large/float"})
	sorterItems = operation.Declare(schedule.Setting{Name: "median.sorters", Help: "GPU sorted tiles: work-items in a group that sorts",
		Default: 256, Min: 16, Max: 1024, GPU: []int{128}, Only: "large/float"})
	tileRows = operation.Declare(schedule.Setting{Name: "median.tile", Help: "GPU sorted tiles: the most rows in one",
		Default: 128, Max: 128})
	mergeCalls = operation.Declare(schedule.Setting{Name: "median.calls", Help: "CPU networks: 1 makes each merge a function",
		Varies: "1 for large networks", Max: 1, CPU: []int{0, 1}, Only: "network"})
	wideVectors = operation.Declare(schedule.Setting{Name: "median.wide", Help: "CPU networks: 0 for OpenCL C's own 16-byte vectors, in place of Clang's",
		Default: 1, Max: 1})
	tileSide = operation.Declare(schedule.Setting{Name: "median.side", Help: "CPU sorted tiles: the side of one, whose ordinals must fit a short",
		Varies: "2 × size + 40", Max: 176})
	pairedPTX = operation.Declare(schedule.Setting{Name: "median.ptx", Help: "GPU networks: 0 for the portable 16-bit min and max on Hopper too",
		Default: 1, Max: 1})
	largestNetwork = operation.Declare(schedule.Setting{Name: "median.network", Help: "the largest median that is a sorting network",
		Varies: "GPU 9; CPU 15", Min: 1, Max: 25})
	largestPlanes = operation.Declare(schedule.Setting{Name: "median.planes", Help: "GPU: the largest median that takes bit planes",
		Varies: "9 for 8 bits, 15 for 16, 11 for floats", Min: 1, Max: rank.MaxMedian})
	largestOnePass = operation.Declare(schedule.Setting{Name: "median.onepass", Help: "the largest erode or dilate that takes one pass",
		Default: 15, Min: 1, Max: rank.MaxMedian})
	localBytes = operation.Declare(schedule.Setting{Name: "median.local", Help: "bytes of local memory that a kernel may use",
		Varies: "the device's", Max: 1 << 20})
	largestCubeNetwork = operation.Declare(schedule.Setting{Name: "median.cube", Help: "the largest median of a volume that is a sorting network",
		Default: 5, Min: 1, Max: 7})
	bisectionRows = operation.Declare(schedule.Setting{Name: "median.bisect", Help: "larger medians of a volume: rows that a work-item makes",
		Varies: "GPU 8; CPU 4", Min: 1, Max: 16})

	morphology = schedule.Register(schedule.Operation{Name: "morphology", Help: "erode and dilate over discs, balls, and squares past 51"})

	wordItems = morphology.Declare(schedule.Setting{Name: "morphology.group", Help: "GPU: work-items in a group",
		Default: 128, Min: 1, Max: 1024})
	wordRows = morphology.Declare(schedule.Setting{Name: "morphology.rows", Help: "GPU: rows that a work-item takes at a time",
		Default: 8, Min: 1, Max: 32})
	rowBytes = morphology.Declare(schedule.Setting{Name: "morphology.block", Help: "CPU discs: bytes of each row that a work-item takes",
		Varies: "256 to 4096, by size", Min: 256, Max: 1 << 16, PowerOfTwo: true})
	chordSteps = morphology.Declare(schedule.Setting{Name: "morphology.chords", Help: "discs: the most rows of the radius that one trip through the image covers",
		Varies: "GPU 32; CPU 150", Min: 1, Max: rank.MaxSize / 2})
	chordStrip = morphology.Declare(schedule.Setting{Name: "morphology.strip", Help: "discs: the rows that a group walks down",
		Varies: "by the sizes of the disc and the image", Min: 1, Max: 1 << 12})
	spreadTaps = morphology.Declare(schedule.Setting{Name: "morphology.taps", Help: "large squares: the most times that one trip multiplies a side",
		Default: 7, Min: 2, Max: 21})
)
