package imagecmd

import "testing"

func TestParseAmount(t *testing.T) {
	for text, want := range map[string]int64{
		"12": 12, "2e3": 2000, "1.5k": 1536, "2 GiB": 2 << 30, "3MB": 3 << 20, "1e99": 1 << 62,
		"": 0, "-1": 0, "G": 0, "1.2.3": 0, "nan": 0, "5x": 0,
	} {
		if got := parseAmount(text, 1024); got != want {
			t.Errorf("%q is %d, want %d", text, got, want)
		}
	}
}
