//go:build unix

package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	pocl    = Device{"0", "pthread", "cpu", "AuthenticAMD", "Portable Computing Language"}
	geforce = Device{"1", "GeForce", "gpu", "NVIDIA Corporation", "NVIDIA CUDA"}

	noCache = Answer{Loaded: true, Error: "it must write to the folder in POCL_CACHE_DIR"}
)

func offers(devices ...Device) Answer { return Answer{Devices: devices, Loaded: true} }

// A fake is a made-up machine, and what its report must hold.
type fake struct {
	os       string
	files    map[string]string // "-> TARGET" makes a link
	env      map[string]string // ROOT stands for the machine's folder
	answers  map[Request]Answer
	selector string
	works    bool
	want     []string
}

func (f fake) machine(t *testing.T) Machine {
	root := t.TempDir()
	for name, text := range f.files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o666))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Machine{
		OS: f.os, Root: root, CacheDir: filepath.Join(root, "cache", "clkit"),
		Getenv:   func(name string) string { return strings.ReplaceAll(f.env[name], "ROOT", root) },
		LookPath: func(string) (string, error) { return "", exec.ErrNotFound },
		Open: func(path string) error {
			if read(path) == "locked" {
				return fs.ErrPermission
			}
			return nil
		},
		Ask: func(_ context.Context, r Request) Answer {
			if answer, ok := f.answers[r]; ok {
				return answer
			}
			return Answer{Error: "not there"}
		},
	}
}

const slot = "sys/bus/pci/devices/0000:01:00.0/"

var fakes = map[string]fake{
	"bare Mint, with a GPU": {
		os:    "linux",
		files: map[string]string{"etc/os-release": "ID=linuxmint\nID_LIKE=\"ubuntu debian\"", slot + "class": "0x030000", slot + "vendor": "0x10de"},
		want:  []string{`problem loader .*apt install ocl-icd-libopencl1`, `problem device .*pocl-opencl-icd`, `NVIDIA GPU at 0000:01:00.0 has no driver.*ubuntu-drivers`},
	},
	"Fedora, with a GPU out of reach": {
		os: "linux",
		files: map[string]string{
			"etc/os-release": "ID=fedora", slot + "class": "0x030000", slot + "vendor": "0x1002", slot + "driver": "-> ../amdgpu",
			"dev/kfd": "locked", "dev/dri/renderD128": "", "etc/OpenCL/vendors/rusticl.icd": "libRusticlOpenCL.so.1\n",
		},
		answers: map[Request]Answer{{Task: OpenLoader}: {}, {Task: List, Library: "libRusticlOpenCL.so.1"}: offers()},
		want:    []string{`ok loader`, `set RUSTICL_ENABLE`, `amdgpu, but no OpenCL.*dnf install rocm-opencl`, `problem access .*open \S*/dev/kfd → .*usermod`},
	},
	"a container with no .icd file": {
		os: "linux", works: true,
		files:   map[string]string{"usr/local/nvidia/lib64/" + nvidiaLibrary: "", "dev/nvidiactl": ""},
		answers: map[Request]Answer{{Task: List}: offers(geforce), {Task: Test}: offers(geforce)},
		want:    []string{`note loader`, `note driver .*has no .icd file.*nvidia.icd`, `ok device 1: GeForce.*would use it`, `ok hardware`},
	},
	"a container without the library": {
		os: "linux", files: map[string]string{".dockerenv": "", "dev/nvidiactl": ""}, want: []string{`NVIDIA_DRIVER_CAPABILITIES`},
	},
	"Arch without ld": {
		os: "linux", works: true, files: map[string]string{"etc/os-release": "ID=arch"},
		answers: map[Request]Answer{
			{Task: List}: offers(pocl, geforce), {Task: Test}: {Devices: []Device{pocl}, Error: "crashed", Broke: true}, {Task: Test, Selector: "1"}: offers(geforce),
		},
		want: []string{`problem device 0: pthread.*failed`, `ok device 1`, `set CLKIT_DEVICE=1`, `problem linker .*pacman -S binutils`},
	},
	"a driver that cannot write its cache": {
		os: "linux", files: map[string]string{"etc/OpenCL/vendors/pocl.icd": "libpocl.so"},
		answers: map[Request]Answer{{Task: List}: noCache, {Task: List, Library: "libpocl.so"}: noCache},
		want:    []string{`note driver .* → set POCL_CACHE_DIR`, `problem device .* → set POCL_CACHE_DIR`},
	},
	"a driver whose cache is full": {
		os:      "linux",
		answers: map[Request]Answer{{Task: List}: offers(pocl), {Task: Test}: {Devices: []Device{pocl}, Error: noCache.Error}},
		want:    []string{`failed the test.* → set POCL_CACHE_DIR`},
	},
	"a named device is the only one tried": {
		os: "linux", selector: "gpu",
		answers: map[Request]Answer{{Task: List}: offers(pocl), {Task: Test, Selector: "0"}: offers(pocl)},
		want:    []string{`problem device opening`},
	},
	"one driver stops the rest": {
		os: "linux", env: map[string]string{"OCL_ICD_VENDORS": "ROOT/mine", "OCL_ICD_FILENAMES": "libgone.so"},
		files: map[string]string{"mine/a.icd": "libbad.so", "mine/b.icd": "libgood.so\r\n", "mine/c.icd": "", "cache": "a file"},
		answers: map[Request]Answer{
			{Task: List}: {Broke: true, Error: "crashed"}, {Task: List, Library: "libbad.so"}: {Broke: true, Error: "crashed"},
			{Task: List, Library: "libgood.so"}: offers(pocl),
		},
		want: []string{
			`note variable OCL_ICD_VENDORS=`, `problem driver .*libbad.so crashed.*remove \S*a.icd`, `ok driver .*libgood.so offers pthread`, `c.icd cannot be read`,
			`problem driver OCL_ICD_FILENAMES → libgone.so does not load`, `set CLKIT_OPENCL_LIBRARY=libgood.so`, `problem cache .*CLKIT_CACHE_DIR`,
		},
	},
	"openSUSE": {os: "linux", files: map[string]string{"usr/lib/os-release": "ID=opensuse-leap\nID_LIKE='suse opensuse'"}, want: []string{`zypper install pocl`}},
	"macOS":    {os: "darwin", want: []string{`ok system macOS`, `problem loader .*part of macOS`, `ok cache`}},
	"Windows":  {os: "windows", want: []string{`problem loader .*OpenCL.dll`, `problem device .*CPU Runtime`}},
}

func TestMadeUpMachines(t *testing.T) {
	for name, f := range fakes {
		t.Run(name, func(t *testing.T) {
			var shown string
			report, err := Examine(t.Context(), f.machine(t), f.selector, func(f Finding) {
				shown += fmt.Sprintln(f.Status, f.Topic, f.Text, "→", f.Advice)
			})
			if err != nil || report.Works != f.works {
				t.Errorf("works is %v, with the error %v", report.Works, err)
			}
			for _, pattern := range f.want {
				if !regexp.MustCompile(pattern).MatchString(shown) {
					t.Errorf("no %q in\n%s", pattern, shown)
				}
			}
		})
	}
}

func TestAChildThatBreaksIsReported(t *testing.T) {
	const partial = `echo 'noise'; echo '` + answerMark + `{"Devices":[{"name":"first"}]}'; `
	for _, c := range []struct {
		script, want string
		limit        time.Duration
	}{
		{partial, "false 1 ", time.Minute},
		{partial + "echo 'out of luck' >&2; kill -KILL $$", "true 1 crashed (signal: killed): out of luck", time.Minute},
		{"exit 0", "true 0 crashed (exit status 0)", time.Minute},
		{"exec sleep 60", "true 0 gave no answer within 300ms", 300 * time.Millisecond},
	} {
		answer := Child{Command: []string{"sh", "-c", c.script}, Limit: c.limit}.Ask(t.Context(), Request{Task: Test})
		if got := fmt.Sprint(answer.Broke, len(answer.Devices), " ", answer.Error); got != c.want {
			t.Errorf("%s: got %q, want %q", c.script, got, c.want)
		}
	}
}
