package schedule

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/opencl/progcache"
)

var (
	someGPU    = cl.Info{Platform: "Some OpenCL", Name: "Some GPU (\xff)/2", Driver: "1.0", Kind: cl.GPU}
	sortWinner = Winner{Operation: "sort", Schedule: GPU, Settings: "sort.rows=16,sort.group=128", Gain: 1.2}
)

// inForce is what the library sees on a device under these overrides.
func inForce(info cl.Info, overrides Settings) Settings { return ("tuned=1," + overrides).over(info) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeWith(t *testing.T, winners ...Winner) Store {
	t.Setenv("CLKIT_CACHE_DIR", filepath.Join(t.TempDir(), "not", "there"))
	forget()
	t.Cleanup(forget)
	store := StoreFor(someGPU)
	for _, w := range winners {
		must(t, store.Save(w))
	}
	return store
}

func TestPrecedence(t *testing.T) {
	storeWith(t, sortWinner)
	t.Setenv("CLKIT_TUNE", "tuned=1,sort.rows=8")
	if s := From(t.Context()).over(someGPU); s.number("sort.rows", 0) != 8 || s.number("sort.group", 0) != 128 || s.number("sort.batch", 7) != 7 {
		t.Errorf("with CLKIT_TUNE: %q", s)
	}
	if s := From(With(t.Context(), "sort.rows=4")).over(someGPU); s.number("sort.rows", 0) != 4 || s.number("sort.group", 0) != 128 {
		t.Errorf("with a context: %q", s)
	}
	if s := inForce(someGPU, Untuned); s.number("sort.group", 0) != 0 {
		t.Errorf("untuned: %q", s)
	}
	if s := Settings("").over(someGPU); s != "" {
		t.Errorf("a test that did not ask for the winners has %q", s)
	}
	if isOwnTest("example.com/app.test") || isOwnTest("github.com/clkit-go/clkit/cmd/clkit") {
		t.Error("other programs than clkit's tests go without the winners")
	}
}

func TestWinnersKeepToTheirSchedule(t *testing.T) {
	storeWith(t, Winner{Operation: "median", Schedule: GPU, Settings: "median.rows=4"}, Winner{Operation: "median", Schedule: CPU, Settings: "median.block=512"})
	gpu, cpu := inForce(someGPU, ""), inForce(someGPU, "schedule=cpu")
	if gpu.number("median.rows", 0) != 4 || gpu.number("median.block", 0) != 0 || cpu.number("median.rows", 0) != 0 || cpu.number("median.block", 0) != 512 {
		t.Errorf("got %q and %q", gpu, cpu)
	}
}

func TestWinnersKeepToTheirDeviceAndDriver(t *testing.T) {
	store := storeWith(t, sortWinner)
	text, err := os.ReadFile(store.Path)
	must(t, err)
	others := []cl.Info{someGPU, someGPU, someGPU}
	others[0].Platform, others[1].Name, others[2].Driver = "Other OpenCL", "Other GPU", "1.1"
	for _, other := range others {
		must(t, os.WriteFile(StoreFor(other).Path, text, 0o600)) // even a copied file does not serve
		if s := inForce(other, ""); s.number("sort.rows", 0) != 0 || StoreFor(other).Path == store.Path {
			t.Errorf("%+v has %q", other, s)
		}
	}
}

func TestSavingAndResettingKeepOtherWinners(t *testing.T) {
	store := storeWith(t, sortWinner, Winner{Operation: "add", Schedule: GPU, Settings: "map.group=64"}, Winner{Operation: "scan", Schedule: GPU, Settings: "scan.group=64"})
	expect := func(rows, group, scan int) {
		t.Helper()
		if s := inForce(someGPU, ""); s.number("sort.rows", 0) != rows || s.number("map.group", 0) != group || s.number("scan.group", 0) != scan {
			t.Errorf("got %q", s)
		}
	}
	must(t, store.Save(Winner{Operation: "sort", Schedule: GPU, Settings: "sort.rows=8"}))
	expect(8, 64, 64)
	must(t, store.Save(Winner{Operation: "sort", Schedule: GPU}))
	expect(0, 64, 64)
	must(t, store.Reset("add"))
	expect(0, 0, 64)
	must(t, store.Reset())
	expect(0, 0, 0)
	must(t, store.Reset())
	if left, err := os.ReadDir(filepath.Dir(store.Path)); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestADamagedFileMeansTheDefaults(t *testing.T) {
	store := storeWith(t, sortWinner)
	sound, err := os.ReadFile(store.Path)
	must(t, err)
	edit := func(from, to string) []byte { return bytes.Replace(sound, []byte(from), []byte(to), 1) }
	damaged := [][]byte{
		[]byte("null"), []byte("[1]"), bytes.Repeat([]byte{0xff, 0}, 99), append(bytes.Repeat([]byte{' '}, largestFile), sound...),
		edit(`"version": 1`, `"version": 2`), edit("rows=16", "rows=12"), edit(`"sort"`, `"other"`), edit("1.2", `"x"`),
	}
	for n := range len(bytes.TrimSpace(sound)) {
		damaged = append(damaged, sound[:n])
	}
	for _, text := range damaged {
		must(t, os.WriteFile(store.Path, text, 0o600))
		if forget(); strings.Contains(string(inForce(someGPU, "")), "sort") {
			t.Fatalf("took winners from %q", text)
		}
	}
	must(t, store.Save(sortWinner))
	if store.Settings("sort", GPU) != sortWinner.Settings {
		t.Error("a damaged file was not replaced")
	}
}

func TestOnlyCandidatesAreTakenEvenIfSealed(t *testing.T) {
	store := storeWith(t)
	for _, settings := range []Settings{"sort.rows=63", "sort.rows=-1", "map.group=64", "sort.line_bytes=128", "sort.rows=16,limit.buffer=1", "schedule=cpu"} {
		w := Winner{Operation: "sort", Schedule: GPU, Settings: settings}
		if store.Save(w) == nil {
			t.Errorf("saved %q", settings)
		}
		w.Seal = w.seal(kerneltext.Files)
		must(t, store.write([]Winner{w}))
		if s := inForce(someGPU, ""); strings.Contains(string(s), string(settings)) {
			t.Errorf("took %q", s)
		}
	}
}

func TestWinnersForOtherKernelsAreStale(t *testing.T) {
	store, stale := storeWith(t), sortWinner
	stale.Seal = stale.seal(fstest.MapFS{"kernels/sort.cl": {Data: []byte("older")}})
	must(t, store.write([]Winner{stale}))
	must(t, store.Save(Winner{Operation: "add", Schedule: GPU, Settings: "map.group=64"}))
	if s := inForce(someGPU, ""); s.number("sort.rows", 0) != 0 || s.number("map.group", 0) != 64 || len(store.Winners()) != 2 {
		t.Errorf("got %q from %v", s, store.Winners())
	}
}

func TestTheFileIsReadOnceAndOutlivesCompiledPrograms(t *testing.T) {
	store := storeWith(t, sortWinner)
	programs := progcache.Cache{Dir: progcache.Default().Dir, Limit: 100}
	for _, name := range []string{"a", "b", "c"} {
		must(t, programs.Store(progcache.NewKey(name), make([]byte, 60)))
	}
	settings := inForce(someGPU, "")
	must(t, os.Remove(store.Path))
	if settings.number("sort.rows", 0) != 16 || inForce(someGPU, "") != settings {
		t.Errorf("got %q, and then %q", settings, inForce(someGPU, ""))
	}
	if n := testing.AllocsPerRun(10, func() { _ = settings.number("sort.rows", 0) + settings.number("sort.batch", 0) }); n > 0 {
		t.Errorf("two look-ups allocate %v times", n)
	}
}

func TestFoldersThatCannotBeWritten(t *testing.T) {
	store := storeWith(t, sortWinner)
	t.Setenv("CLKIT_CACHE_DIR", store.Path) // a file
	for _, s := range []Store{StoreFor(someGPU), {}} {
		if s.Prepare() == nil || s.Save(sortWinner) == nil || s.Winners() != nil {
			t.Errorf("%q serves as a store", s.Path)
		}
	}

	folder := filepath.Dir(store.Path)
	must(t, os.Chmod(folder, 0o500))
	t.Cleanup(func() { must(t, os.Chmod(folder, 0o700)) })
	if os.WriteFile(filepath.Join(folder, "probe"), nil, 0o600) == nil {
		t.Skip("this user writes to read-only folders")
	}
	if store.Save(Winner{Operation: "sort", Schedule: GPU, Settings: "sort.rows=8"}) == nil || store.Reset() == nil || store.Settings("sort", GPU) != sortWinner.Settings {
		t.Errorf("a read-only store holds %v", store.Winners())
	}
}
