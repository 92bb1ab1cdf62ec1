package codec

import "context"

// Guard returns what decode returns, or [ErrCorrupt] if it panics, as a library's
// decoder may on bytes that its authors did not foresee.
func Guard[T any](decode func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = Corrupt("the decoder gave up: %v", cause)
		}
	}()
	return decode()
}

// Detach is [Guard] for a library's call that cannot be stopped. After a cancellation it
// finishes alone, so it must touch only memory of its own.
func Detach[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = Guard(call)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
