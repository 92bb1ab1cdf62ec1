package imagej

import (
	"reflect"
	"testing"
)

func TestPublicDropsSerialNumbers(t *testing.T) {
	texts := func(ascii ...string) (items [][]byte) {
		for _, text := range ascii {
			var item []byte
			for _, c := range []byte(text) {
				item = append(item, c, 0)
			}
			items = append(items, item)
		}
		return items
	}
	given := Extras{items: map[kind][][]byte{info: texts("Gain = 2\nSerial Number = 7\nDye = DAPI"), properties: texts("Serial", "7", "Dye", "DAPI")}}
	want := map[kind][][]byte{info: texts("Gain = 2\nDye = DAPI"), properties: texts("Serial", "", "Dye", "DAPI")}
	if got := given.Public().items; !reflect.DeepEqual(got, want) || reflect.DeepEqual(given.items, want) {
		t.Errorf("got %v from %v", got, given.items)
	}
}
