// Package clock times short spans. On Windows, [time.Now] moves in steps of up to
// 16 ms, so that most kernels would seem to take no time.
package clock

import "time"

// Now is [time.Now], to a microsecond or better on every system. Its results are for
// [Since] and for each other.
func Now() time.Time { return now() }

// Since is [time.Since] for a result of [Now].
func Since(begun time.Time) time.Duration { return now().Sub(begun) }
