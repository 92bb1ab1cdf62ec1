package hostmem

import "unsafe"

// Grow is [slices.Grow] for a list whose length depends on the data. It fails where the
// longer one would not fit.
func Grow[T any](list []T, more int) ([]T, error) {
	if more <= cap(list)-len(list) {
		return list, nil
	}
	room := max(len(list)+more, cap(list)+cap(list)/2, 16)
	if err := Check(float64(room) * float64(unsafe.Sizeof(list[0]))); err != nil {
		return list, err
	}
	return append(make([]T, 0, room), list...), nil
}

// An Allowance checks allocations that are each too small for [Check] to ask about, and that add up.
type Allowance struct{ unchecked int }

// Take returns an error if the process cannot take that many bytes more.
func (a *Allowance) Take(bytes int) error {
	if a.unchecked += bytes; a.unchecked < notWorthAsking {
		return nil
	}
	a.unchecked = 0
	return Check(float64(bytes + notWorthAsking))
}
