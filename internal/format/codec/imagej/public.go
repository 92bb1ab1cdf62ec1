package imagej

import (
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"github.com/clkit-go/clkit/internal/format/codec/private"
)

// Public returns the extras without the serial numbers and positions that importers
// copy into the Info, the labels and the properties.
func (e Extras) Public() Extras {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	e.items = maps.Clone(e.items)
	for _, k := range []kind{info, labels, properties} {
		items := slices.Clone(e.items[k])
		for i, item := range items {
			decoded, _ := utf16.NewDecoder().Bytes(item) // it replaces what it does not know
			text := string(decoded)
			if k == properties { // a name, and then its value
				if i%2 == 0 && i+1 < len(items) && private.WithoutFields(text+"=") == "" {
					items[i+1], e.items[k] = nil, items
				}
			} else if public := private.WithoutFields(text); public != text {
				items[i], _ = utf16.NewEncoder().Bytes([]byte(public))
				e.items[k] = items
			}
		}
	}
	return e
}
