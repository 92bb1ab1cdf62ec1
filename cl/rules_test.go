package cl

import (
	"errors"
	"fmt"
	"testing"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// These tests cover machines and drivers that are not at hand.

func TestChoiceOfDevice(t *testing.T) {
	var all []candidate
	for i, info := range []Info{
		{Name: "Oclgrind Simulator", Platform: "Oclgrind", Kind: Emulator},
		{Name: "pthread-AMD EPYC", Platform: "Portable Computing Language", Kind: CPU, UnifiedMemory: true},
		{Name: "Intel(R) UHD 630", Vendor: "Intel", Kind: GPU, UnifiedMemory: true},
		{Name: "H200", Platform: "NVIDIA CUDA", Kind: GPU},
		{Name: "gfx1100", Vendor: "AMD", Kind: GPU},
	} {
		info.Index = i
		all = append(all, candidate{info: info})
	}
	for _, c := range []struct {
		present  int
		selector string
		want     int // -1 for none
	}{
		{5, "", 3}, {3, "", 2}, {2, "", 1}, {1, "", 0},
		{5, "gpu", 3}, {2, "gpu", -1}, {5, "cpu", 1}, {1, "cpu", -1}, {5, "emulator", 0},
		{5, "nvidia", 3}, {3, "nvidia", -1}, {5, "pocl", 1}, {5, "amd", 4}, {5, "uhd", 2},
		{5, "0", 0}, {5, "4", 4}, {5, "200", -1}, {5, "-1", -1},
	} {
		got := -1
		if best, ok := choose(all[:c.present], c.selector); ok {
			got = best.info.Index
		}
		if got != c.want {
			t.Errorf("%q among %d devices chose %d, want %d", c.selector, c.present, got, c.want)
		}
	}
}

func TestOldSoftwareGPUIsRefused(t *testing.T) {
	for _, c := range []struct {
		name, driver string
		refused      bool
	}{
		{"llvmpipe (LLVM 15.0.6, 256 bits)", "22.3.6", true},
		{"llvmpipe (LLVM 15.0.6, 256 bits)", "", true},
		{"llvmpipe (LLVM 19.1.7, 256 bits)", "25.0.7-2+deb13u1", false},
		{"AMD Radeon RX 6600", "22.3.6", false},
	} {
		if err := distrust(Info{Name: c.name, Driver: c.driver}); errors.Is(err, ErrNoDevice) != c.refused {
			t.Errorf("%s, driver %q: %v", c.name, c.driver, err)
		}
	}
}

func TestTwinDevicesAreBothListedOnce(t *testing.T) {
	twin := candidate{info: Info{Name: "H200", Platform: "NVIDIA CUDA"}, platform: driver.Platform{Handle: 1}}
	wrapped := twin
	wrapped.platform.Handle = 2
	cpu := candidate{info: Info{Name: "cpu", Platform: "PoCL"}, platform: driver.Platform{Handle: 3}}
	var all survey
	all.add(survey{devices: []candidate{twin, twin}})
	all.add(survey{devices: []candidate{cpu, wrapped, wrapped}})
	var got string
	for _, device := range all.devices {
		got += fmt.Sprint(device.info.Index, device.info.Name, " ")
	}
	if want := "0H200 1H200 2cpu "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpellingsOfTypes(t *testing.T) {
	const readOnly = 0x11A0
	for _, c := range []struct {
		spelling        string
		address, access int
		want            string
	}{
		{"unsigned int", driver.AddressPrivate, driver.AccessNone, "uint x"},
		{"const __global unsigned char * restrict", driver.AddressGlobal, driver.AccessNone, "__global uchar* x"},
		{"signed char*", driver.AddressConstant, driver.AccessNone, "__constant char* x"},
		{"struct pair *", driver.AddressLocal, driver.AccessNone, "__local struct pair* x"},
		{"float*", driver.AddressGlobal, readOnly, "__global float* x"},
		{"__read_only image2d_t", driver.AddressGlobal, readOnly, "image2d_t x"},
		{"image2d_t", driver.AddressPrivate, driver.AccessNone, "image2d_t x"},
		{"picture", driver.AddressGlobal, readOnly, "picture x"},
		{"sampler_t", driver.AddressConstant, driver.AccessNone, "sampler_t x"},
	} {
		if got := newParam("x", c.spelling, c.address, c.access).String(); got != c.want {
			t.Errorf("%q became %q, want %q", c.spelling, got, c.want)
		}
	}
}

func TestLogOfACompilerThatDisregardsLineDirectives(t *testing.T) {
	r := recipe{file: "mine.cl", defines: "#define A 1\n#define B 2\n"}
	got := r.placeLog("<kernel>:8:5: error: no\ninput.cl:4:1: note: here\n<kernel>:2:11: note: macro")
	if want := "mine.cl:5:5: error: no\nmine.cl:1:1: note: here\n<kernel>:2:11: note: macro"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	r.source = "one\n#line 10 \"other.cl\"\nten\neleven"
	if got, want := r.placeLog("<kernel>:4:1 <kernel>:7:2"), "mine.cl:1:1 other.cl:11:2"; got != want {
		t.Errorf("with a directive in the source: got %q, want %q", got, want)
	}
	for _, file := range []string{"input.cl", "my-input.cl", "<stdin>"} {
		r.file = file
		if log := file + ":8:5: error"; r.placeLog(log) != log {
			t.Errorf("%q became %q", log, r.placeLog(log))
		}
	}
}

func TestSizeClasses(t *testing.T) {
	info := Info{MaxBuffer: 1<<30 + 5}
	for size := 0; int64(size) <= info.MaxBuffer; size += 1 + size/37 {
		if class := sizeClass(info, size); class < max(size, 1) || class > size+max(size/8, smallestClass) {
			t.Fatalf("%d bytes are in the class of %d", size, class)
		}
	}
	if class := sizeClass(info, 1<<30+1); int64(class) != info.MaxBuffer {
		t.Errorf("the largest class has %d bytes", class)
	}
}
