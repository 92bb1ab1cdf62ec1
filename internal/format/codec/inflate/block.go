package inflate

const (
	endOfBlock    = 256 // the symbols below are literals, and those above are lengths
	symbolCount   = 286
	distanceCount = 30
)

// CodeLengthOrder is the order in which a block's header lists the lengths of
// the code in which it then gives the lengths of its other two codes.
var CodeLengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// A span is the numbers that one symbol stands for: base, plus what the next extraBits say.
type span struct {
	base      int
	extraBits uint
}

// lengthSpan returns the lengths of a symbol. Spans double with every fourth symbol.
func lengthSpan(symbol int) span {
	switch i := symbol - endOfBlock - 1; {
	case i < 4:
		return span{base: 3 + i}
	case symbol == symbolCount-1:
		return span{base: 258}
	default:
		extraBits := uint(i/4 - 1)
		return span{3 + (4+i%4)<<extraBits, extraBits}
	}
}

// distanceSpan returns the distances of a symbol. Spans double with every second symbol.
func distanceSpan(symbol int) span {
	if symbol < 2 {
		return span{base: 1 + symbol}
	}
	extraBits := uint(symbol/2 - 1)
	return span{1 + (2+symbol%2)<<extraBits, extraBits}
}

func (r *Reader) readBlockHeader() error {
	header, err := r.take(3)
	if err != nil {
		return err
	}
	r.lastBlock = header&1 == 1
	switch header >> 1 {
	case 0:
		r.place = inStoredBlock
		return r.readStoredLength()
	case 1:
		r.place = inCodedBlock
		return r.useFixedCodes()
	case 2:
		r.place = inCodedBlock
		return r.readCodes()
	default:
		return corrupt("a block has the reserved type")
	}
}

func (r *Reader) readStoredLength() (err error) {
	r.drop(r.bitCount % 8)
	if r.storedBytes, err = r.take(16); err != nil {
		return err
	}
	complement, err := r.take(16)
	if err == nil && r.storedBytes^complement != 0xffff {
		return corrupt("a stored block's length fails its check")
	}
	return err
}

func (r *Reader) useFixedCodes() error {
	if r.fixedCodes {
		return nil
	}
	// These codes have room for two reserved symbols each.
	lengths := make([]uint8, 0, maxSymbols+32)
	for _, run := range [...]struct{ count, length uint8 }{{144, 8}, {112, 9}, {24, 7}, {8, 8}, {32, 5}} {
		for range run.count {
			lengths = append(lengths, run.length)
		}
	}
	r.fixedCodes = true
	return r.useCodes(lengths[:maxSymbols], lengths[maxSymbols:])
}

// readCodes reads the codes that a block brings with it.
func (r *Reader) readCodes() error {
	r.fixedCodes = false
	counts, err := r.take(14)
	if err != nil {
		return err
	}
	symbols, distances, listed := 257+counts&31, 1+counts>>5&31, 4+counts>>10
	if symbols > symbolCount || distances > distanceCount {
		return corrupt("a block has too many codes")
	}
	var lengths [symbolCount + distanceCount]uint8
	for _, symbol := range CodeLengthOrder[:listed] {
		length, err := r.take(3)
		if err != nil {
			return err
		}
		lengths[symbol] = uint8(length)
	}
	var lengthCode code
	if err := lengthCode.assign(lengths[:len(CodeLengthOrder)]); err != nil {
		return err
	}
	if err := r.readLengths(&lengthCode, lengths[:symbols+distances]); err != nil {
		return err
	}
	return r.useCodes(lengths[:symbols], lengths[symbols:symbols+distances])
}

// readLengths reads lengths of codes. Symbol 16 repeats the last one, and 17 and 18 are runs of zeros.
func (r *Reader) readLengths(lengthCode *code, lengths []uint8) error {
	for i := 0; i < len(lengths); {
		symbol, err := r.takeSymbol(lengthCode)
		if err != nil {
			return err
		}
		if symbol < 16 {
			lengths[i] = uint8(symbol)
			i++
			continue
		}
		count, err := r.takeInSpan([...]span{{3, 2}, {3, 3}, {11, 7}}[symbol-16])
		if err != nil {
			return err
		}
		if i+count > len(lengths) || symbol == 16 && i == 0 {
			return corrupt("a run of code lengths is out of place")
		}
		var repeated uint8
		if symbol == 16 {
			repeated = lengths[i-1]
		}
		for range count {
			lengths[i] = repeated
			i++
		}
	}
	return nil
}

func (r *Reader) useCodes(symbolLengths, distanceLengths []uint8) error {
	if err := r.symbols.assign(symbolLengths); err != nil {
		return err
	}
	if err := r.distances.assign(distanceLengths); err != nil {
		return err
	}
	r.fillSymbolTable()
	r.fillDistanceTable()
	return nil
}
