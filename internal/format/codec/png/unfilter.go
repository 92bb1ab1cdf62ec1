package png

import "encoding/binary"

// undo adds the filter's predictions back to row. above is empty for a picture's first row.
//
// But for Up, each pixel waits for the one before it. The usual sizes of pixel
// have loops that keep that pixel in registers; the others read it back from row.
func (f filter) undo(row, above []byte, pixelBytes int) {
	first := len(above) == 0
	switch {
	case f == filterSub, f == filterPaeth && first:
		undoSub(row, pixelBytes)
	case f == filterAverage && first:
		for i := pixelBytes; i < len(row); i++ {
			row[i] += row[i-pixelBytes] / 2
		}
	case f == filterUp && !first:
		undoUp(row, above)
	case f == filterAverage:
		undoAverage(row, above, pixelBytes)
	case f == filterPaeth:
		undoPaeth(row, above, pixelBytes)
	}
}

func undoUp(row, above []byte) {
	n := len(row)
	row, above = row[:n:n], above[:n:n]
	i := 0
	for ; i < n-7; i += 8 {
		binary.LittleEndian.PutUint64(row[i:i+8:i+8], addBytes(wordAt(row, i), wordAt(above, i)))
	}
	for ; i < n; i++ {
		row[i] += above[i]
	}
}

func undoSub(row []byte, pixelBytes int) {
	var r, g, b, a byte
	switch pixelBytes {
	case 1:
		for i := range row {
			g += row[i]
			row[i] = g
		}
	case 3:
		for i := 0; i < len(row)-2; i += 3 {
			r, g, b = r+row[i], g+row[i+1], b+row[i+2]
			row[i], row[i+1], row[i+2] = r, g, b
		}
	case 4:
		for i := 0; i < len(row)-3; i += 4 {
			r, g, b, a = r+row[i], g+row[i+1], b+row[i+2], a+row[i+3]
			row[i], row[i+1], row[i+2], row[i+3] = r, g, b, a
		}
	default:
		rest := row[pixelBytes:]
		left := row[:len(rest)]
		for i := range rest {
			rest[i] += left[i]
		}
	}
}

func mean(a, b byte) byte { return byte((uint(a) + uint(b)) / 2) }

func undoAverage(row, above []byte, pixelBytes int) {
	above = above[:len(row)]
	var r, g, b byte
	switch pixelBytes {
	case 1:
		for i := range row {
			g = row[i] + mean(g, above[i])
			row[i] = g
		}
	case 3:
		for i := 0; i < len(row)-2; i += 3 {
			r, g, b = row[i]+mean(r, above[i]), row[i+1]+mean(g, above[i+1]), row[i+2]+mean(b, above[i+2])
			row[i], row[i+1], row[i+2] = r, g, b
		}
	default:
		for i := range pixelBytes {
			row[i] += above[i] / 2
		}
		rest := row[pixelBytes:]
		left, above := row[:len(rest)], above[pixelBytes:][:len(rest)]
		for i := range rest {
			rest[i] += mean(left[i], above[i])
		}
	}
}

func undoPaeth(row, above []byte, pixelBytes int) {
	for i := range pixelBytes {
		row[i] += above[i]
	}
	rest := row[pixelBytes:]
	table, left, corner, above := paeth(), row[:len(rest)], above[:len(rest)], above[pixelBytes:][:len(rest)]
	switch pixelBytes {
	case 1:
		g := row[0]
		for i := range rest {
			g = rest[i] + table.predict(g, above[i], corner[i])
			rest[i] = g
		}
	case 3:
		r, g, b := row[0], row[1], row[2]
		for i := 0; i < len(rest)-2; i += 3 {
			r = rest[i] + table.predict(r, above[i], corner[i])
			rest[i] = r
			g = rest[i+1] + table.predict(g, above[i+1], corner[i+1])
			rest[i+1] = g
			b = rest[i+2] + table.predict(b, above[i+2], corner[i+2])
			rest[i+2] = b
		}
	default:
		for i := range rest {
			rest[i] += table.predict(left[i], above[i], corner[i])
		}
	}
}
