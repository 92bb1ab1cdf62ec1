package heightfile

import (
	"context"
	"io"
	"strconv"
)

// WriteOBJ writes a map with width points in a row as a Wavefront mesh. A point
// becomes the vertex (column, height, row), and a square two triangles that face +Y.
func WriteOBJ(ctx context.Context, w io.Writer, heights []float32, width int) error {
	var text []byte
	flush := func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		_, err := w.Write(text)
		text = text[:0]
		return err
	}
	number := func(n int) { text = strconv.AppendInt(append(text, ' '), int64(n), 10) }
	triangle := func(a, b, c int) {
		text = append(text, 'f')
		number(a)
		number(b)
		number(c)
		text = append(text, '\n')
	}

	rows := len(heights) / width
	for y := range rows {
		for x, height := range heights[y*width:][:width] {
			text = append(text, 'v')
			number(x)
			text = strconv.AppendFloat(append(text, ' '), float64(height), 'f', -1, 32)
			number(y)
			text = append(text, '\n')
		}
		if err := flush(); err != nil {
			return err
		}
	}
	for y := range rows - 1 {
		for x := range width - 1 {
			corner := y*width + x + 1 // vertices count from 1
			triangle(corner, corner+width, corner+1)
			triangle(corner+1, corner+width, corner+width+1)
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return nil
}
