package jpegread

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

const (
	forced schedule.Settings = "decode.device=2"
	// With these even a small file has several work-groups.
	finelyCut = forced + ",decode.piece=8,decode.rounds=8"
)

// The files that libjpeg wrote for the Go decoder's tests.
var (
	baselineFiles = strings.Fields("baseline 444-finest 422 440 410 thirds mixed narrow grey rgb wide-steps restarts")
	otherFiles    = strings.Fields("cmyk ycck separate-scans progressive")
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stock(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile("../../format/codec/jpeg/testdata/" + name + ".jpg")
	check(t, err)
	return file
}

// slopes returns a noisy picture, whose rows from flatFrom on are black.
func slopes(width, height, flatFrom int) image.Image {
	img, random := image.NewRGBA(image.Rect(0, 0, width, height)), rand.New(rand.NewPCG(1, 2))
	for i := range img.Pix {
		if x, y, c := i/4%width, i/4/width, i%4; c == 3 {
			img.Pix[i] = 255
		} else if y < flatFrom {
			img.Pix[i] = byte(x*(c+1)/4 + y + random.IntN(24))
		}
	}
	return img
}

// drawn returns that picture as a file without restart markers.
func drawn(t testing.TB, width, height, flatFrom int) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, jpeg.Encode(&file, slopes(width, height, flatFrom), &jpeg.Options{Quality: 90}))
	return file.Bytes()
}

// oriented adds an Exif segment that has only an orientation.
func oriented(file []byte, orientation byte) []byte {
	exif := append([]byte("Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), orientation, 0, 0, 0, 0, 0, 0)
	return slices.Concat(binary.BigEndian.AppendUint16([]byte{0xff, 0xd8, 0xff, 0xe1}, uint16(2+len(exif))), exif, file[2:])
}

// compare reports whether the device decoded a file, and fails unless Go then gives the same pixels.
func compare(ctx context.Context, t testing.TB, dev *cl.Device, data []byte, factor int) (done bool) {
	t.Helper()
	file, err := imageio.NewReader(bytes.NewReader(data), imageio.WithMaxPixels(1<<25))
	if err != nil {
		return false
	}
	file = file.Reduced(factor)
	got := make([]byte, file.Shape().NumBytes())
	dst := cltest.Guarded[byte](t, dev.Queue(), len(got))
	done, err = Decode(ctx, dev.Queue(), dst, file)
	if check(t, err); !done {
		return false
	}
	check(t, dst.Download(ctx, dev.Queue(), got))
	want, err := file.Decode(ctx)
	if err != nil {
		t.Fatalf("the device decoded a file of which Go says: %v", err)
	}
	for i := range got {
		if got[i] != want.Pix[i] {
			t.Fatalf("%v at 1/%d: sample %d of row %d is %d, want %d", want.Shape, factor, i%want.RowBytes(), i/want.RowBytes(), got[i], want.Pix[i])
		}
	}
	return true
}

func expectDecoded(ctx context.Context, t *testing.T, dev *cl.Device, name string, data []byte, factors ...int) {
	t.Run(name, func(t *testing.T) {
		for _, factor := range factors {
			if !compare(ctx, t, dev, data, factor) {
				t.Errorf("at 1/%d it was left to Go", factor)
			}
		}
	})
}

// device returns the tests' device. With smaller work-groups the rounds would not suffice.
func device(t testing.TB) *cl.Device {
	dev := cltest.Device(t)
	cltest.NeedGroup(t, dev, groupItems.Default)
	return dev
}

func TestThePixelsAreThoseOfGo(t *testing.T) {
	dev := device(t)
	for _, kind := range []schedule.Kind{schedule.GPU, schedule.CPU} {
		for _, settings := range []schedule.Settings{forced, finelyCut} {
			ctx := schedule.Force(schedule.With(t.Context(), settings), kind)
			for _, name := range baselineFiles {
				expectDecoded(ctx, t, dev, name, stock(t, name), 1, 2, 4, 8)
			}
		}
	}
	ctx := schedule.With(t.Context(), forced)
	for orientation := range byte(9) {
		expectDecoded(ctx, t, dev, fmt.Sprint("orientation ", orientation), oriented(stock(t, "baseline"), orientation), 1, 2)
	}
	for _, side := range []int{1, 2, 5, 16, 17, 32, 33} {
		expectDecoded(ctx, t, dev, fmt.Sprint("side ", side), drawn(t, side, 50-side, 50-side), 1, 8)
	}
}

func TestWorkGroupsSynchronise(t *testing.T) {
	dev, file := device(t), drawn(t, 500, 128, 128)
	expectDecoded(schedule.With(t.Context(), finelyCut), t, dev, "noise", file, 1, 4)
	if compare(schedule.With(t.Context(), finelyCut+",decode.rounds=1"), t, dev, file, 1) {
		t.Error("one round was enough, so the file does not test the others")
	}
	// The black rows are over two groups long, and a decoder that enters them out of step stays so.
	expectDecoded(schedule.With(t.Context(), finelyCut+",decode.rounds=2"), t, dev, "a flat area", drawn(t, 500, 1024, 16), 1)

	var restarted bytes.Buffer // imageio joins its bands with markers
	check(t, imageio.Encode(t.Context(), &restarted, slopes(700, 900, 900), imageio.JPEG))
	expectDecoded(schedule.With(t.Context(), finelyCut), t, dev, "restart markers", restarted.Bytes(), 1)
}

func TestLaunchesAreCut(t *testing.T) {
	ctx, dev := schedule.With(t.Context(), finelyCut), cltest.Cutting(t, 10)
	cltest.NeedGroup(t, dev, groupItems.Default)
	cltest.CheckCuts(t, func(scale int) {
		if !compare(ctx, t, dev, drawn(t, 500, 64*scale, 64*scale), 1) {
			t.Error("it was left to Go")
		}
	}, "carry")
}

func TestWhatIsLeftToGo(t *testing.T) {
	dev, large := device(t), drawn(t, 1024, 1024, 0)
	faster := func(settings schedule.Settings, data []byte) bool {
		file, err := imageio.NewReader(bytes.NewReader(data))
		check(t, err)
		return Faster(schedule.Only(t.Context(), settings), dev, file.Reduced(8))
	}
	for _, name := range otherFiles {
		if faster(forced, stock(t, name)) {
			t.Errorf("%s is for the device", name)
		}
	}
	small := stock(t, "baseline")
	got := []bool{faster("", small), faster(forced, small), faster(forced, slices.Concat(small, small)), faster("", large), faster("decode.device=0", large)}
	if want := []bool{false, true, false, dev.Info().Kind == cl.GPU, false}; !slices.Equal(got, want) {
		t.Errorf("small, forced, a stack, large and forbidden give %v, want %v", got, want)
	}
}

func TestSpareBytesAreAccepted(t *testing.T) {
	ctx, file := schedule.With(t.Context(), finelyCut), stock(t, "restarts")
	for _, marker := range []byte{0xd1, 0xd9} {
		at := bytes.LastIndex(file, []byte{0xff, marker})
		for _, spare := range [][]byte{{7}, make([]byte, 100), {0xff, 0xff}} {
			expectDecoded(ctx, t, device(t), fmt.Sprintf("%d before %x", len(spare), marker), slices.Concat(file[:at], spare, file[at:]), 1)
		}
	}
}

// damage changes, cuts or pads a file, mostly in its scan.
func damage(random *rand.Rand, file []byte) []byte {
	from := bytes.Index(file, []byte{0xff, 0xda})
	if random.IntN(4) == 0 {
		from = 2
	}
	file, at := slices.Clone(file), from+random.IntN(len(file)-from)
	switch random.IntN(5) {
	case 0:
		return append(file[:at], 0xff, 0xd9)
	case 1:
		return slices.Delete(file, at, at+1)
	case 2:
		return slices.Insert(file, at, bytes.Repeat([]byte{byte(random.Uint32())}, 1+random.IntN(20))...)
	}
	file[at] ^= 1 << random.IntN(8)
	return file
}

func compareDamaged(t *testing.T, dev *cl.Device, count int) {
	ctx, random, decoded := schedule.With(t.Context(), finelyCut), rand.New(rand.NewPCG(3, 4)), 0
	for i := range count {
		file := damage(random, stock(t, baselineFiles[i%len(baselineFiles)]))
		t.Run("", func(t *testing.T) {
			if compare(ctx, t, dev, file, 1<<random.IntN(4)) {
				decoded++
			}
		})
	}
	if decoded == 0 || decoded == count {
		t.Errorf("the device decoded %d of %d damaged files", decoded, count)
	}
}

func TestDamageNeverGivesOtherPixels(t *testing.T) { compareDamaged(t, device(t), 600) }

func TestUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		const small = ",decode.group=32,decode.blocks=8"
		t.Setenv("CLKIT_TUNE", small)
		ctx := schedule.With(t.Context(), finelyCut)
		expectDecoded(ctx, t, dev, "turned", oriented(stock(t, "baseline"), 6), 1, 4)
		expectDecoded(ctx, t, dev, "restarts", stock(t, "restarts"), 2)
		count := 12
		if cltest.Full() {
			count = 60
		}
		compareDamaged(t, dev, count)
	})
}

func TestTheCorpus(t *testing.T) {
	folder := os.Getenv("CLKIT_TEST_CORPUS")
	if folder == "" {
		t.Skip("CLKIT_TEST_CORPUS is not set")
	}
	ctx, dev := schedule.With(t.Context(), forced), device(t)
	check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if extension := strings.ToLower(filepath.Ext(path)); err != nil || extension != ".jpg" && extension != ".jpeg" {
			return err
		}
		data, err := os.ReadFile(path)
		check(t, err)
		file, err := imageio.NewReader(bytes.NewReader(data))
		if err == nil {
			_, err = file.Decode(ctx)
		}
		if err == nil && Faster(ctx, dev, file) {
			expectDecoded(ctx, t, dev, filepath.Base(path), data, 1, 2, 4, 8)
		} else if errors.Is(err, imageio.ErrCorrupt) {
			compare(ctx, t, dev, data, 1)
		}
		return nil
	}))
}

func FuzzDecode(f *testing.F) {
	for i, name := range baselineFiles {
		f.Add(stock(f, name), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		compare(schedule.With(t.Context(), forced+schedule.Settings(fmt.Sprint(",decode.piece=", 8+choice/4))), t, cltest.Device(t), data, 1<<(choice%4))
	})
}
