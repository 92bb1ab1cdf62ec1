// Package work holds what the work of several commands needs, and knows nothing of
// flags: a device that may be the host, waits that end with their context, output
// that is whole or absent, and the error that marks a wrong call.
package work

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/clkit-go/clkit/internal/base/clock"
)

// WrongCallError marks a mistake in the command line, as against a failure of the work.
type WrongCallError struct{ error }

func (e WrongCallError) Unwrap() error { return e.error }

// WrongCall formats a [WrongCallError].
func WrongCall(format string, args ...any) error {
	return WrongCallError{fmt.Errorf(format, args...)}
}

// Naming puts a file's name before err, unless err is one that has it already.
func Naming(name string, err error) error {
	if named, ok := errors.AsType[*os.PathError](err); ok && named.Path == name {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Legible spells each byte that is not UTF-8 as in "caf\xe9.jpg". A terminal or a JSON
// reader would show one mark for them all, and two names in Latin-1 would look alike.
func Legible(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var legible strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&legible, `\x%02x`, text[0])
		} else {
			legible.WriteRune(r)
		}
		text = text[size:]
	}
	return legible.String()
}

// Guard turns a panic into an error, so that a fault in clkit reads like any other failure.
func Guard(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error, please report it: %v", fault)
		}
	}()
	return work()
}

// Background starts work, and returns a function that waits for its result. The
// wait ends with the context, even where the work itself cannot be interrupted.
func Background[T any](ctx context.Context, work func() (T, error)) (wait func() (T, error)) {
	var (
		result T
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		err = Guard(func() (err error) {
			result, err = work()
			return err
		})
	}()
	return func() (none T, _ error) {
		select {
		case <-done:
			return result, err
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
}

// Await runs work, and waits for it only until ctx ends.
func Await(ctx context.Context, work func() error) error {
	_, err := Background(ctx, func() (none struct{}, _ error) { return none, work() })()
	return err
}

// Timed runs work, and sets seconds to the time that it took.
func Timed[T any](seconds *float64, work func() (T, error)) (T, error) {
	begun := clock.Now()
	result, err := work()
	*seconds = clock.Since(begun).Seconds()
	return result, err
}
