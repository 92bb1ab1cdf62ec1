package cl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestDevicesCanBeOpenedByIndexAndName(t *testing.T) {
	info := cltest.Device(t).Info()
	if listed := must(cl.Devices())(t)[info.Index]; listed != info {
		t.Errorf("listed as %+v, opened as %+v", listed, info)
	}
	if info.ComputeUnits < 1 || info.MaxGroupSize < 1 || info.MaxGroupShape[2] < 1 || info.LocalMemory < 1024 ||
		info.MaxBuffer < 1<<20 || info.GlobalMemory < info.MaxBuffer || info.MaxArguments < 256 ||
		4096%info.Alignment != 0 || !strings.HasPrefix(info.Version, "OpenCL ") || info.Driver == "" {
		t.Errorf("implausible: %+v", info)
	}
	dev := must(cl.Open(" " + strings.ToUpper(info.Name) + " "))(t)
	if got := dev.Info().Name; got != info.Name {
		t.Errorf("opened %s", got)
	}
	check(t, dev.Close())
}

func TestAbsentDeviceListsThosePresent(t *testing.T) {
	name := cltest.Device(t).Info().Name
	for _, selector := range []string{"abacus", "99"} {
		wantError(t, errorOf(cl.Open(selector)), cl.ErrNoDevice, selector, name)
	}
}

func TestWithoutOpenCL(t *testing.T) {
	libraries := []string{"none", filepath.Join(t.TempDir(), "absent.so")}
	if runtime.GOOS == "linux" {
		libraries = append(libraries, "libm.so.6")
	}
	for _, library := range libraries {
		t.Setenv("CLKIT_OPENCL_LIBRARY", library)
		wantError(t, errorOf(cl.Open("")), cl.ErrNoOpenCL, library)
		wantError(t, errorOf(cl.Devices()), cl.ErrNoOpenCL, library)
	}
}

// vendorLibrary returns the library of an installed driver that has a device.
func vendorLibrary(t *testing.T) string {
	if library := os.Getenv("VENDOR_LIBRARY"); library != "" {
		return library
	}
	if runtime.GOOS != "linux" {
		t.Skip("drivers are opened directly only on Linux")
	}
	libraries := []string{"libnvidia-opencl.so.1"}
	for _, path := range must(filepath.Glob("/etc/OpenCL/vendors/*.icd"))(t) {
		libraries = append(libraries, strings.TrimSpace(string(must(os.ReadFile(path))(t))))
	}
	defer t.Setenv("CLKIT_OPENCL_LIBRARY", "")
	for _, library := range libraries {
		t.Setenv("CLKIT_OPENCL_LIBRARY", library)
		if _, err := cl.Devices(); err == nil {
			t.Log("driver:", library)
			return library
		}
	}
	t.Skipf("none of %q has a device", libraries)
	return ""
}

func TestDirectDriver(t *testing.T) {
	library := vendorLibrary(t)
	environment := []string{"VENDOR_LIBRARY=" + library, "CLKIT_DEVICE=0"}

	// Every OpenCL function is called, so each place in the table is proved.
	t.Run("without a loader", func(t *testing.T) {
		inChild(t, func() {
			cl.PretendDirect(t, library)
			useEverything(t, cltest.Device(t))
			if cl.LoaderStarted() {
				t.Error("the loader was started")
			}
		}, append(environment, "OCL_ICD_FILENAMES=", "OCL_ICD_VENDORS="+t.TempDir())...)
	})

	t.Run("beside the loader", func(t *testing.T) {
		inChild(t, func() {
			cl.PretendDirect(t, library)
			first := cltest.Device(t).Info()
			listed := must(cl.Devices())(t)
			t.Setenv("CLKIT_OPENCL_LIBRARY", library)
			direct := must(cl.Devices())(t)
			if listed[0] != first || !slices.Equal(listed[:len(direct)], direct) {
				t.Errorf("the list %v does not begin with %v", listed, direct)
			}
			for _, info := range listed[len(direct):] {
				if info.Platform == first.Platform {
					t.Errorf("%s is listed twice", info.Name)
				}
			}
		}, environment...)
	})

	t.Run("outside the search path", func(t *testing.T) {
		inChild(t, func() {
			// The process's map of its memory tells where the library lies.
			t.Setenv("CLKIT_OPENCL_LIBRARY", library)
			want := must(cl.Devices())(t)[0]
			t.Setenv("CLKIT_OPENCL_LIBRARY", "")
			stem, _, _ := strings.Cut(filepath.Base(library), ".so")
			words := strings.Fields(string(must(os.ReadFile("/proc/self/maps"))(t)))
			path := words[slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "/"+stem+".so") })]
			folder := t.TempDir()
			check(t, os.Symlink(path, filepath.Join(folder, "libhidden.so.1")))
			cl.PretendDirect(t, "libhidden.so.1", t.TempDir(), folder)
			if got := cltest.Device(t).Info(); got.Name != want.Name || cl.LoaderStarted() {
				t.Errorf("opened %s; loader started: %v", got.Name, cl.LoaderStarted())
			}
		}, environment...)
	})
}

func TestInlinePTX(t *testing.T) {
	dev := cltest.Device(t)
	capability := dev.InlinePTX(t.Context())
	t.Log("compute capability:", capability)
	if want := dev.Info().HasExtension("cl_nv_device_attribute_query"); (capability >= 30) != want {
		t.Errorf("got %d on %s", capability, dev.Info().Name)
	}
}

// useEverything reaches each of the OpenCL functions that the package calls,
// and checks the results.
func useEverything(t *testing.T, shared *cl.Device) {
	ctx := t.Context()
	for range 3 { // by the third time, the program comes from the disk
		dev := must(cl.Open(fmt.Sprint(shared.Info().Index)))(t)
		runScale(t, dev, must(dev.Build(ctx, scaleSource))(t))
		check(t, dev.Close())
	}
	dev := ownDevice(t)
	q := newQueue(t, dev)
	a, b := upload[uint8](t, q, 1, 2, 3, 4), cltest.Guarded[uint8](t, q, 4)
	copied := must(cl.Copy(q, b, a))(t)
	check(t, dev.Queue().WaitFor(copied))
	check(t, must(dev.Queue().Marker())(t).Wait(ctx))
	must(copied.Times(ctx))(t)
	check(t, b.Map(ctx, q, cl.ReadOnly, func(values []uint8) error {
		wantValues(t, values, 1, 2, 3, 4)
		return nil
	}))
	check(t, must(cl.NewPinned[uint8](ctx, dev, 4))(t).Close())
	if dev.Info().Images {
		check(t, must(cl.NewSampler(dev, cl.Sampling{}))(t).Close())
		roundTrip[uint8](t, dev, 4)
	}
}

func TestUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		useEverything(t, dev)
		TestLocalMemory(t)
		TestValueArguments(t)
		TestPointerArguments(t)
		TestWrongArguments(t)
		TestManyGoroutines(t)
		TestBuildErrorNamesFileAndLine(t)
		t.Run("samplers", TestSamplers)
		t.Run("formats", TestImageFormats)
		t.Run("integer images", TestIntegerImagesAndVolumes)
		t.Run("other people's kernels", TestOtherPeoplesKernels)
	})
}
