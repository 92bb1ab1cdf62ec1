package atomicfile

import (
	"context"
	"io/fs"
	"os"
)

type inputKey struct{}

// WhileReading returns a context under which [Write] may replace input, which is
// still open. Windows replaces no open file, so Write closes it first, on every system.
func WhileReading(ctx context.Context, input *os.File) context.Context {
	return context.WithValue(ctx, inputKey{}, input)
}

// closeIfInput closes the context's input if that is the file about to be replaced.
func closeIfInput(ctx context.Context, replaced fs.FileInfo) {
	input, _ := ctx.Value(inputKey{}).(*os.File)
	if info, err := input.Stat(); err == nil && os.SameFile(info, replaced) {
		_ = input.Close() // it was only read
	}
}
