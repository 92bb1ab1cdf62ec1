package cl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestBuildErrorNamesFileAndLine(t *testing.T) {
	dev := cltest.Device(t)
	const source = "\uFEFF__kernel void wrong(__global int *out)\n{\n    out[0] = TWO + undeclared;\n}"
	err := errorOf(dev.Build(t.Context(), source, cl.WithDefine("TWO", "1 + 1"), cl.WithFileName(`my "own" dir/wrong.cl`)))
	wantError(t, err, nil, `my "own" dir/wrong.cl:3:`, "undeclared")
	if refusal, ok := errors.AsType[*cl.BuildError](err); !ok || !strings.Contains(refusal.Log, "wrong.cl:3:") {
		t.Errorf("got %#v", err)
	}
}

func TestBadBuilds(t *testing.T) {
	dev := cltest.Device(t)
	for _, option := range []cl.BuildOption{
		{}, cl.WithDefine("", "1"), cl.WithDefine("A B", "1"), cl.WithDefine("A", "1\n2"), cl.WithDefine("A", `1\`),
		cl.WithFileName(""), cl.WithFileName("a\nb"), cl.WithFlags("\x00"),
	} {
		wantError(t, errorOf(dev.Build(t.Context(), scaleSource, option)), cl.ErrArgument)
	}
	wantError(t, errorOf(dev.Build(t.Context(), scaleSource+"\x00")), cl.ErrArgument, "zero byte")
	wantError(t, errorOf(dev.Build(t.Context(), scaleSource, cl.WithFlags("-no-such-flag"))), nil, "-no-such-flag")
	// A source without kernels may be refused, but must do no harm.
	if program, err := dev.Build(t.Context(), ""); err == nil && len(program.Kernels()) != 0 {
		t.Errorf("an empty source has the kernels %q", program.Kernels())
	}
}

func TestKernelInfo(t *testing.T) {
	program := testKernels(t, cltest.Device(t))
	if got := fmt.Sprint(program.Kernels()); got != "[fours places pointers reverse scale slow values]" {
		t.Errorf("the kernels are %s", got)
	}
	info := must(program.Kernel("reverse"))(t)
	if info.String() != "reverse(__global int* values, __local int* cells)" || info.MaxGroupSize < 1 || info.GroupMultiple < 1 {
		t.Errorf("got %#v", info)
	}
}

func TestCleanBuildPrintsNothing(t *testing.T) {
	if cltest.Device(t).Info().Kind == cl.Emulator {
		t.Skip("the emulator disregards -w")
	}
	output := inChild(t, func() {
		dev := cltest.Device(t)
		runScale(t, dev, must(dev.Build(t.Context(), "#warning hushed\n"+scaleSource, cl.WithFlags("-w")))(t))
	})
	if rest, _, _ := strings.Cut(string(output), "the child has finished"); rest != "" {
		t.Errorf("printed: %s", rest)
	}
}

// buildAnew builds on a device with nothing in its memory, as a new process would.
func buildAnew(t *testing.T, source string, options ...cl.BuildOption) (dev *cl.Device, program *cl.Program, fromDisk bool) {
	t.Helper()
	dev = ownDevice(t)
	program = must(dev.Build(t.Context(), source, options...))(t)
	return dev, program, dev.Stats().DiskHits == 1
}

func TestDiskCache(t *testing.T) {
	if cltest.Device(t).Info().Kind == cl.Emulator {
		t.Skip("the emulator's programs are not kept")
	}
	source := "typedef float real;\n" + strings.Replace(scaleSource, "float by", "real by", 1)
	dir := t.TempDir()
	t.Setenv("CLKIT_CACHE_DIR", dir)
	wantHit := func(want bool, options ...cl.BuildOption) {
		t.Helper()
		dev, program, hit := buildAnew(t, source, options...)
		if hit != want {
			t.Errorf("loaded from disk: %v, want %v", hit, want)
		}
		runScale(t, dev, program)
	}
	_, fresh, _ := buildAnew(t, source)
	buildAnew(t, source) // some drivers' binaries are kept from the second time on
	entries := must(filepath.Glob(filepath.Join(dir, "*")))(t)
	if len(entries) != 1 {
		t.Fatalf("the cache holds %q", entries)
	}

	questions := countCalls(t, "clGetKernelArgInfo")
	dev, loaded, hit := buildAnew(t, source)
	got, want := must(loaded.Kernel("scale"))(t), must(fresh.Kernel("scale"))(t)
	if !hit || questions.Load() != 0 || !reflect.DeepEqual(got.Params, want.Params) {
		t.Errorf("loaded from disk: %v, as %v, with %d questions to the driver", hit, got, questions.Load())
	}
	q := dev.Queue()
	wantError(t, errorOf(loaded.Launch(q, "scale", cl.Range1D(1), upload[int32](t, q, 1), float32(2))), cl.ErrArgument, "buffer of int32")
	wantError(t, errorOf(loaded.Launch(q, "scale", cl.Range1D(1), upload[float32](t, q, 1), int64(2))), cl.ErrArgument, "8 bytes")
	runScale(t, dev, loaded)

	for _, option := range []cl.BuildOption{cl.WithDefine("UNUSED", "1"), cl.WithFlags("-w")} {
		if _, _, hit := buildAnew(t, source, option); hit {
			t.Error("an option is not in the key")
		}
	}

	failNext(t, "clCreateProgramWithBinary", 1, -42) // as after an update of the driver
	wantHit(false)
	wantHit(true)

	sound := must(os.ReadFile(entries[0]))(t)
	check(t, os.WriteFile(entries[0], sound[:len(sound)/2], 0o600))
	wantHit(false)
	buildAnew(t, source)
	wantHit(true)

	t.Setenv("CLKIT_CACHE_DIR", filepath.Join(entries[0], "below a file"))
	wantHit(false)
}

func TestIncludedFilesAreReadAgain(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CLKIT_CACHE_DIR", filepath.Join(dir, "cache"))
	check(t, os.WriteFile(filepath.Join(dir, "scale.h"), []byte(scaleSource), 0o600))
	_, program, _ := buildAnew(t, `#include "scale.h"`, cl.WithFlags("-I "+dir))
	must(program.Kernel("scale"))(t)
	if _, err := os.Stat(filepath.Join(dir, "cache")); err == nil {
		t.Error("a program that depends on a file was cached")
	}
}

// holdCompiler stops builds just short of the compiler, until release is called.
func holdCompiler(t *testing.T) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	t.Cleanup(driver.Intercept(func(name string) driver.Status {
		if name == "clBuildProgram" {
			arrive()
			<-released
		}
		return driver.Success
	}))
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return arrived, release
}

func TestCallersShareABuildThatOneOfThemAbandons(t *testing.T) {
	dev := ownDevice(t)
	reached, release := holdCompiler(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-reached
		cancel()
	}()
	wantError(t, errorOf(dev.Build(ctx, scaleSource)), context.Canceled)

	programs, errs := make([]*cl.Program, 8), make([]error, 8)
	var wg sync.WaitGroup
	for i := range programs {
		wg.Go(func() { programs[i], errs[i] = dev.Build(t.Context(), scaleSource) })
	}
	release()
	wg.Wait()
	check(t, errors.Join(errs...))
	for _, program := range programs {
		runScale(t, dev, program)
	}
	if builds := dev.Stats().Builds; builds != 1 {
		t.Errorf("%d builds", builds)
	}
}

func TestCloseDoesNotWaitForTheCompiler(t *testing.T) {
	dev := ownDevice(t)
	reached, release := holdCompiler(t)
	result := make(chan error)
	go func() { result <- errorOf(dev.Build(t.Context(), scaleSource)) }()
	<-reached
	check(t, dev.Close())
	wantError(t, <-result, cl.ErrClosed)
	contexts := countCalls(t, "clReleaseContext")
	release()
	eventually(t, "the build lets go of the context", func() bool { return contexts.Load() == 1 })
}

func TestEvictedProgramsLiveWhileHeld(t *testing.T) {
	t.Setenv("CLKIT_CACHE_DIR", t.TempDir())
	dev, ctx := ownDevice(t), t.Context()
	dev.LimitPrograms(1)
	released := countCalls(t, "clReleaseProgram")
	held := must(dev.Build(ctx, scaleSource))(t)
	must(dev.Build(ctx, scaleSource, cl.WithFlags("-w")))(t)
	must(dev.Build(ctx, scaleSource, cl.WithDefine("UNUSED", "1")))(t)
	eventually(t, "the program that nobody holds is freed", func() bool { return released.Load() > 0 })
	runScale(t, dev, held)
	if released.Load() != 1 || must(dev.Build(ctx, scaleSource))(t) == held {
		t.Errorf("%d programs were freed, or the first was never evicted", released.Load())
	}
}
