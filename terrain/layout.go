package terrain

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// None of the settings changes a height.
var (
	operation = schedule.Register(schedule.Operation{
		Name: "terrain", Help: "heightmaps", Turn: 10, Weight: 1, Kernels: []string{"terrain/*.cl"},
	})

	groupSize = operation.Declare(schedule.Setting{Name: "terrain.group", Help: "GPU: work-items in a group",
		Default: 128, Min: 1, PowerOfTwo: true, GPU: []int{256, 64}})
	tileCols = operation.Declare(schedule.Setting{Name: "terrain.cols", Help: "GPU: columns in a tile, which shrinks to fit local memory",
		Default: 128, Min: 16, Max: 1024, PowerOfTwo: true, GPU: []int{64, 256}})
	tileRows = operation.Declare(schedule.Setting{Name: "terrain.rows", Help: "GPU: rows in a tile",
		Varies: "32; 64 with 48 KB of local memory", Min: 16, Max: 1024, PowerOfTwo: true, GPU: []int{64, 32, 16}})
	fineRun = operation.Declare(schedule.Setting{Name: "terrain.run", Help: "GPU: squares that a work-item walks down at a launch's last level",
		Default: 8, Min: 1, Max: 8, PowerOfTwo: true, GPU: []int{4, 2}})
	coarseRun = operation.Declare(schedule.Setting{Name: "terrain.coarse_run", Help: "GPU: the same at its other levels",
		Default: 2, Min: 1, Max: 8, PowerOfTwo: true, GPU: []int{1, 4}})
	blockCols = operation.Declare(schedule.Setting{Name: "terrain.block_cols", Help: "CPU: columns in a work-item's block",
		Varies: "1024; 64 if the device is a GPU", Min: 32, Max: 2048, PowerOfTwo: true, CPU: []int{512, 2048, 256}})
	blockRows = operation.Declare(schedule.Setting{Name: "terrain.block_rows", Help: "CPU: rows in a work-item's block",
		Varies: "32; 16 if the device is a GPU", Min: 16, Max: 64, PowerOfTwo: true, CPU: []int{64, 16}})
	directPoints = operation.Declare(schedule.Setting{Name: "terrain.direct", Help: "the most points that one launch makes from the seed alone; a larger map starts from a stored one",
		Default: 5 << 20, Min: 64})
	pointCols = operation.Declare(schedule.Setting{Name: "terrain.erode_cols", Help: "columns in a work-group for erosion, shapes and normals",
		Default: 64, Min: 1, Max: 1024, PowerOfTwo: true})
	pointRows = operation.Declare(schedule.Setting{Name: "terrain.erode_rows", Help: "rows in such a work-group",
		Default: 4, Min: 1, Max: 64, PowerOfTwo: true})
	storedLevels = operation.Declare(schedule.Setting{Name: "terrain.levels", Help: "how many levels coarser the stored map is",
		Default: 4, Min: 1, Max: maxN, GPU: []int{3, 5}, CPU: []int{3, 5}})
)

// layout holds the parameters of subdivide.cl, which explains them.
type layout struct {
	lanes, group   int
	cols, rows     int // of a tile
	run, coarseRun int
}

func chooseLayout(info cl.Info, settings schedule.Settings, within launch.Limits) layout {
	if settings.Kind(info.Kind == cl.CPU) == schedule.CPU {
		cols, rows := 1024, 32
		if info.Kind != cl.CPU {
			cols, rows = 64, 16 // private memory is scarce there
		}
		cols, rows = settings.GetOr(blockCols, cols), settings.GetOr(blockRows, rows)
		return layout{lanes: 16, group: 1, cols: cols, rows: rows, run: rows / 2, coarseRun: rows / 2}
	}
	// 64 rows take 42 KB. A device that allows a group 48 KB has several times that in
	// each unit, whereas 64 KB tends to be all that there is.
	rows := 32
	if info.LocalMemory == 48<<10 {
		rows = 64
	}
	l := layout{
		lanes: 1, group: arith.PowerOfTwo(settings.Get(groupSize), 1, within.Width()),
		cols: settings.Get(tileCols), rows: settings.GetOr(tileRows, rows), run: settings.Get(fineRun), coarseRun: settings.Get(coarseRun),
	}
	// The smallest tile that holds its own halo is 16 × 16.
	for l.localMemory() >= within.LocalMemory && max(l.cols, l.rows) > 16 {
		if l.cols > l.rows {
			l.cols /= 2
		} else {
			l.rows /= 2
		}
	}
	return l
}

func (l layout) localMemory() int { return 4 * (l.cols*l.rows + (l.cols/2+4)*(l.rows/2+4)) }

func (l layout) program(triangleEdge bool) launch.Program {
	return landProgram.With(launch.Bool("TRIANGLE_EDGE", triangleEdge), launch.Int("LANES", l.lanes), launch.Int("GROUP_SIZE", l.group),
		launch.Int("TILE_COLS", l.cols), launch.Int("TILE_ROWS", l.rows), launch.Int("RUN", l.run), launch.Int("COARSE_RUN", l.coarseRun))
}
