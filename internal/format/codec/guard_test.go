package codec

import (
	"errors"
	"strings"
	"testing"
)

func TestAPanicComesBackAsACorruptFile(t *testing.T) {
	var none []int
	_, err := Guard(func() (int, error) { return none[len(t.Name())], nil })
	if !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v, want ErrCorrupt with the panic's cause", err)
	}
}
