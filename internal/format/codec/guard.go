package codec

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
