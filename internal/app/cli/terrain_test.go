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

	"github.com/clkit-go/clkit/terrain"
)

type savedReport struct {
	Max     float64
	Range   [2]float64
	Clipped int64
}

// savedTerrain runs the command, and returns the .r16 file and the report.
func savedTerrain(t *testing.T, flags string) (file []byte, result savedReport) {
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

func TestTerrainHeightsCanBeRecovered(t *testing.T) {
	file, result := savedTerrain(t, "--seed 7")
	if len(file) != 2_101_250 {
		t.Fatalf("the file has %d bytes", len(file))
	}
	land, err := terrain.New(10, terrain.WithSeed(7))
	if err != nil {
		t.Fatal(err)
	}
	heights := make([]float32, len(file)/2)
	if err := land.GenerateOnHost(t.Context(), heights); err != nil {
		t.Fatal(err)
	}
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
