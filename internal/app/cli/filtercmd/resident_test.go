package filtercmd

import (
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// Each allocation is refused in turn, together with the next, so that the second way through the device fails too.
func TestAFullDeviceLeavesJPEGToGo(t *testing.T) {
	folder, faults := t.TempDir(), faulttest.Install(t)
	in, out := folder+"/in.jpg", folder+"/out.jpg"
	mustFilter(t, "--chain resize:60 ../../../../testdata/sample.png "+in)
	mustFilter(t, "--chain invert "+in+" "+out)
	want, err := os.ReadFile(out)
	codectest.Must(t, err)

	ctx := schedule.With(t.Context(), "decode.device=2,encode.device=2,batch.early=0")
	for first := int64(1); ; first++ {
		var allocations atomic.Int64
		faults.Refuse(func(function string) driver.Status {
			if function != "clCreateBuffer" {
				return driver.Success
			} else if n := allocations.Add(1); n != first && n != first+1 {
				return driver.Success
			}
			return driver.AllocationFailure
		})
		codectest.Must(t, os.Remove(out))
		command := Filter(&console.Console{Stdout: io.Discard, Stderr: io.Discard})
		command.Flags = append(command.Flags, console.CommonFlags()...)
		app := cli.App{Commands: []*cli.Command{command}}
		err := app.RunContext(ctx, []string{"clkit", "filter", "--chain", "invert", in, out})
		if got, _ := os.ReadFile(out); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("without allocation %d: %v, and %d bytes in place of %d", first, err, len(got), len(want))
		}
		if allocations.Load() < first {
			if first == 1 {
				t.Fatal("nothing was refused")
			}
			return
		}
	}
}
