package jpeg

import (
	"encoding/binary"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// The classes of Huffman table: for a block's mean, and for its other coefficients.
const (
	classDC = iota
	classAC
)

// A quantizer holds the step of each coefficient, in zigzag order.
type quantizer [64]uint16

// tables are the settings that segments define for the scans after them.
type tables struct {
	quantizers [4]*quantizer
	huffman    [2][4]*huffmanSpec // by class and slot
	interval   int                // units between restart markers, or 0
}

// read takes in a segment if it defines tables.
func (t *tables) read(s segment) error {
	switch s.marker {
	case markerQuantizers:
		return t.readQuantizers(s.body)
	case markerHuffman:
		return t.readHuffman(s.body)
	case markerInterval:
		if len(s.body) != 2 {
			return codec.Corrupt("the JPEG restart interval is malformed")
		}
		t.interval = int(binary.BigEndian.Uint16(s.body))
	}
	return nil
}

func (t *tables) readQuantizers(body []byte) error {
	for len(body) > 0 {
		size, slot := 1+int(body[0]>>4), int(body[0]&15)
		if size > 2 || slot >= len(t.quantizers) || len(body) < 1+64*size {
			return codec.Corrupt("a JPEG quantisation table is malformed")
		}
		steps := new(quantizer)
		for i, b := range body[1:][:64*size] {
			steps[i/size] = steps[i/size]<<8 | uint16(b)
		}
		t.quantizers[slot], body = steps, body[1+64*size:]
	}
	return nil
}

func (t *tables) readHuffman(body []byte) error {
	for len(body) > 0 {
		class, slot := int(body[0]>>4), int(body[0]&15)
		if class > classAC || slot >= len(t.huffman[0]) || len(body) < 17 {
			return errHuffmanTable
		}
		counts, total := [16]byte(body[1:]), 0
		for _, count := range counts {
			total += int(count)
		}
		if total > 256 || len(body) < 17+total {
			return errHuffmanTable
		}
		t.huffman[class][slot], body = &huffmanSpec{counts, body[17:][:total]}, body[17+total:]
	}
	return nil
}

// decoder returns the Huffman table in a slot. Motion JPEG leaves the standard ones unsaid.
func (t *tables) decoder(class, slot int) (*huffmanTable, error) {
	switch {
	case slot < len(t.huffman[class]) && t.huffman[class][slot] != nil:
		return newHuffmanTable(t.huffman[class][slot], class)
	case slot < len(standardHuffman[class]):
		return newHuffmanTable(&standardHuffman[class][slot], class)
	default:
		return nil, codec.Corrupt("the JPEG file lacks Huffman table %d", slot)
	}
}
