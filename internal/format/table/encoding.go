package table

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// readCharacters returns the whole of a text, as UTF-8
// with "\n" between its lines. size is its length in bytes, or negative.
func readCharacters(buffered *bufio.Reader, size int64) (string, error) {
	peeked, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	r, start := io.Reader(buffered), string(peeked)
	errBinary := errors.New("this is neither a .npy file nor text")
	if wide := wideEncoding(start); wide != nil {
		r = wide.NewDecoder().Reader(r)
		start, _ = wide.NewDecoder().String(start) // what cannot be decoded is replaced, and no error
	}
	if strings.Contains(start, "\x00") {
		return "", errBinary
	}
	whole, err := hostmem.ReadAll(r, size)
	if err == nil {
		err = hostmem.Check(float64(len(whole))) // for a copy with other line ends, or else the numbers
	}
	if err != nil {
		return "", err
	}
	text := unsafe.String(unsafe.SliceData(whole), len(whole)) // nothing else holds the bytes
	text = strings.ReplaceAll(text, "\ufeff", "")              // files that were joined have one each
	if strings.Contains(text, "\x00") {
		return "", errBinary
	}
	if !utf8.ValidString(text) {
		// Old code pages agree on what a number needs. A wrong guess garbles only
		// how a title is quoted.
		text, _ = charmap.Windows1252.NewDecoder().String(text)
	}
	for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, lineEnd, "\n")
	}
	return strings.TrimRight(text, "\x1a\n"), nil // DOS ends a file with Ctrl-Z
}

// wideEncoding knows UTF-16 and UTF-32 by the byte-order mark, and UTF-16 also
// by the zero byte that goes with each digit and line end.
func wideEncoding(start string) encoding.Encoding {
	var zeros [2]int
	for i := range len(start) {
		if start[i] == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case strings.HasPrefix(start, "\xff\xfe\x00\x00"), strings.HasPrefix(start, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"), zeros[0] == 0 && zeros[1] > len(start)/4:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeros[1] == 0 && zeros[0] > len(start)/4:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}
