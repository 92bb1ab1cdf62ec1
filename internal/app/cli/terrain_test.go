package cli

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/terrain"
)

// savedTerrain runs the command, and returns the .r16 file and the report.
func savedTerrain(t *testing.T, flags string) (file []byte, result terrainReport) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "map.r16")
	t.Setenv("CLKIT_WAIT", "block") // or the command would set it for later tests
	var stdout, stderr strings.Builder
	if status := Main(append([]string{"terrain", path, "--device", "host", "--json"}, strings.Fields(flags)...), nil, &stdout, &stderr); status != exitOK {
		t.Fatalf("exit status %d: %s", status, &stderr)
	}
	file, err := os.ReadFile(path)
	if err := errors.Join(err, json.Unmarshal([]byte(stdout.String()), &result)); err != nil {
		t.Fatal(err)
	}
	return file, result
}

func seededTerrain(t *testing.T, n int) (*terrain.Terrain, []float32) {
	t.Helper()
	land, err := terrain.New(n, terrain.WithSeed(7))
	if err != nil {
		t.Fatal(err)
	}
	width, height := land.Size()
	heights := make([]float32, width*height)
	if err := land.GenerateOnHost(t.Context(), heights); err != nil {
		t.Fatal(err)
	}
	return land, heights
}

func TestTerrainHeightsCanBeRecovered(t *testing.T) {
	file, result := savedTerrain(t, "--seed 7")
	if len(file) != 2_101_250 {
		t.Fatalf("the file has %d bytes", len(file))
	}
	_, heights := seededTerrain(t, 10)
	step := (result.Range[1] - result.Range[0]) / 65535
	for i, want := range heights {
		if got := result.Range[0] + step*float64(binary.LittleEndian.Uint16(file[2*i:])); math.Abs(got-float64(want)) > 0.500001*step {
			t.Fatalf("point %d reads as %v, want %v", i, got, want)
		}
	}
}

func TestTerrainTilesMeetInTheirFiles(t *testing.T) {
	const world = "--n 5 --seed 3 --feature-size 128 --pin 1,-3=9:12 --tile "
	home, result := savedTerrain(t, world+"0,-1")
	west, _ := savedTerrain(t, world+"-1,-1")
	south, _ := savedTerrain(t, world+"0,0")
	at := func(file []byte, x, y int) uint16 { return binary.LittleEndian.Uint16(file[2*(y*33+x):]) }
	for i := range 33 {
		if at(home, 0, i) != at(west, 32, i) || at(home, i, 32) != at(south, i, 0) {
			t.Errorf("the edges differ at %d", i)
		}
	}
	if result.Clipped != 0 || result.Max < 9 || at(home, 0, 0) == at(home, 0, 32) {
		t.Errorf("the tile is clipped, flat or lacks its pin: %+v", result)
	}
}

func TestTerrainVerifySeesOneBit(t *testing.T) {
	land, heights := seededTerrain(t, 2)
	heights[8] = math.Nextafter32(heights[8], 9)
	job := terrainJob{land: land, width: 5, height: 5}
	if _, err := job.verify(t.Context(), heights); err == nil || !strings.Contains(err.Error(), "the point 3,1") {
		t.Errorf("got %v", err)
	}
}

func TestTerrainTooLarge(t *testing.T) {
	job := terrainJob{width: 32769, height: 32769}
	err := job.checkMemory(&cl.Info{MaxBuffer: 1 << 30, GlobalMemory: 4 << 30}, false)
	if !errors.Is(err, cl.ErrOutOfMemory) || !strings.Contains(err.Error(), "4097 MiB") {
		t.Errorf("on a small device: %v", err)
	}
	job = terrainJob{width: 1 << 22, height: 1 << 22}
	if err := job.checkMemory(nil, false); err == nil || !strings.Contains(err.Error(), "GiB") {
		t.Errorf("on the host: %v", err)
	}
}
