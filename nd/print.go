package nd

import (
	"context"
	"fmt"
	"io"

	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/format/arraytext"
)

// String computes the array, and lays it out as NumPy's print does. Past 1,000 elements, only
// three at each end of an axis are shown. An error is given as its text, in angle brackets.
// The work cannot be cancelled, unless [Eval] has done it first.
func (a Array[T]) String() string { return a.text("") }

// Format prints as [Array.String] does, but a verb such as %.2f or %x writes each element.
func (a Array[T]) Format(f fmt.State, verb rune) {
	format := fmt.FormatString(f, verb)
	if _, precise := f.Precision(); verb == 's' || verb == 'q' || verb == 'v' && !precise {
		fmt.Fprintf(f, format, a.String())
		return
	}
	_, _ = io.WriteString(f, a.text(format))
}

func (a Array[T]) text(verb string) string {
	shown, err := lazy.ValuesAt[T](context.Background(), a.lazy, arraytext.Places(a.Shape()))
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return arraytext.FormatShown(a.Shape(), shown, verb)
}
