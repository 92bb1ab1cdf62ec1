package border_test

import (
	"testing"

	"github.com/clkit-go/clkit/internal/base/border"
)

func TestIndexFarOutside(t *testing.T) {
	for rule, rows := range map[border.Rule]map[string]string{
		border.Clamp:      {"abc": "aaaaaaa abc ccccccc", "a": "aaaaaaa a aaaaaaa"},
		border.Mirror:     {"abc": "aabccba abc cbaabcc", "a": "aaaaaaa a aaaaaaa"},
		border.Reflect101: {"abc": "bcbabcb abc babcbab", "a": "aaaaaaa a aaaaaaa", "ab": "bababab ab abababa"},
		border.Wrap:       {"abc": "cabcabc abc abcabca", "a": "aaaaaaa a aaaaaaa"},
		border.Zero:       {"abc": "0000000 abc 0000000", "a": "0000000 a 0000000"},
	} {
		for row, want := range rows {
			got := ""
			for i := -7; i < len(row)+7; i++ {
				if i == 0 || i == len(row) {
					got += " "
				}
				got += string(("0" + row)[1+rule.Index(i, len(row))])
			}
			if got != want {
				t.Errorf("%v: got %q, want %q", rule, got, want)
			}
		}
	}
}
