package hostmem

import (
	"errors"
	"fmt"
	"io"
)

// ReadAll is [io.ReadAll] that fails before an endless input has used up the
// memory. size is how much there probably is to read, or 0.
func ReadAll(r io.Reader, size int64) ([]byte, error) {
	var data []byte
	for room := max(size+1, 4096); ; room += room / 2 {
		if err := Check(float64(room)); err != nil {
			return nil, fmt.Errorf("reading all of it: %w", err)
		}
		data = append(make([]byte, 0, room), data...)
		for len(data) < cap(data) {
			n, err := r.Read(data[len(data):cap(data)])
			if data = data[:len(data)+n]; errors.Is(err, io.EOF) {
				return data, nil
			} else if err != nil {
				return nil, err
			}
		}
	}
}
