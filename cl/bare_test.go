package cl_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestKernelsWithoutParameters(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	for _, refusals := range []int{0, 1} { // 1 makes any driver do as NVIDIA's does
		restore := driver.Intercept(func(name string) driver.Status {
			if name == "clBuildProgram" && refusals > 0 {
				refusals--
				return driver.BuildFailure
			}
			return driver.Success
		})
		prog, err := dev.Build(ctx, fmt.Sprintf(`// in no cache: %d
			// This is no kernel, though its comment has the word.
			void helper(void) { (void)"//"; }
			kernel void none(void) { helper(); }
			__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void empty() {}
			kernel void set(global int *to, int value) { *to = value; }`, rand.Uint64()))
		if restore(); err != nil {
			t.Fatal(err)
		}
		out, got := cltest.Guarded[int32](t, dev.Queue(), 1), []int32{0}
		for name, args := range map[string][]any{"none": nil, "empty": nil, "set": {out, 7}} {
			if _, err := prog.Launch(dev.Queue(), name, cl.Range1D(1), args...); err != nil {
				t.Error(err)
			}
		}
		if err := out.Download(ctx, dev.Queue(), got); err != nil || got[0] != 7 {
			t.Errorf("got %v, %v; want 7", got, err)
		}
	}
}
