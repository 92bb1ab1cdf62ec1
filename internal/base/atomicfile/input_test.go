package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

func TestAnOpenInputIsClosedOnlyToBeReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	if err := errors.Join(os.WriteFile(path, []byte("ab"), 0o666), os.WriteFile(path+"2", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	input, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	ctx := atomicfile.WhileReading(t.Context(), input)
	for _, out := range []string{path + "1", path + "2", path} { // new, old, and the input itself
		err := atomicfile.Write(ctx, out, func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(input, 1, 1))
			return err
		})
		if got, _ := os.ReadFile(out); err != nil || string(got) != "b" {
			t.Errorf("%s holds %q, after the error %v", out, got, err)
		}
	}
	if err := input.Close(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("closing the replaced input gave %v", err)
	}
}
