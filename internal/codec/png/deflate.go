package png

import (
	"bytes"

	"github.com/klauspost/compress/flate"
)

const (
	// matchingLevel is the level of deflate for data that repeats itself.
	matchingLevel = 5
	// thoroughLevel is for data that is almost all repeats. Its search is slow
	// only where it finds little, and here it leaps from one long match to the next.
	thoroughLevel = 8
	// A trial takes trialPieces pieces of trialPieceBytes, spread over the band.
	trialPieces     = 8
	trialPieceBytes = 4 << 10
)

// A deflater compresses filtered rows in one of two ways. What the filter leaves
// of a photo is noise: Huffman codes alone are the quickest there, and as small as
// anything. But they spend at least a bit a byte, so flat and drawn pictures need
// the search for repeats. A trial on a few pieces of each band decides.
type deflater struct {
	writers        map[int]*flate.Writer // by level
	pieces, result []byte                // of the trial
}

// appendDeflated appends deflate blocks that end on a byte boundary and refer to
// nothing before them. Only the last band's blocks end the stream.
func (d *deflater) appendDeflated(dst, data []byte, last bool) ([]byte, error) {
	level, err := d.chooseLevel(data)
	if err != nil {
		return nil, err
	}
	return d.appendAtLevel(dst, data, level, last)
}

func (d *deflater) chooseLevel(data []byte) (level int, err error) {
	d.pieces = d.pieces[:0]
	step := max(len(data)/trialPieces, trialPieceBytes)
	for start := 0; start < len(data); start += step {
		d.pieces = append(d.pieces, data[start:min(start+trialPieceBytes, len(data))]...)
	}
	if d.result, err = d.appendAtLevel(d.result[:0], d.pieces, flate.HuffmanOnly, true); err != nil {
		return 0, err
	}
	plain := len(d.result)
	if d.result, err = d.appendAtLevel(d.result[:0], d.pieces, matchingLevel, true); err != nil {
		return 0, err
	}
	switch matched := len(d.result); {
	case matched < len(d.pieces)/32:
		return thoroughLevel, nil
	case matched < plain-plain/16: // the search must earn its time
		return matchingLevel, nil
	default:
		return flate.HuffmanOnly, nil
	}
}

func (d *deflater) appendAtLevel(dst, data []byte, level int, last bool) (_ []byte, err error) {
	if d.writers == nil {
		d.writers = map[int]*flate.Writer{}
	}
	out, writer := bytes.NewBuffer(dst), d.writers[level]
	if writer != nil {
		writer.Reset(out)
	} else if writer, err = flate.NewWriter(out, level); err != nil {
		return nil, err
	}
	d.writers[level] = writer
	if _, err = writer.Write(data); err != nil {
		return nil, err
	}
	if last {
		err = writer.Close()
	} else {
		err = writer.Flush()
	}
	return out.Bytes(), err
}
