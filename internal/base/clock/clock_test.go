package clock

import (
	"testing"
	"time"
)

// An interruption can lengthen a step, but not every one of a thousand.
func TestStepsAreFine(t *testing.T) {
	least := time.Hour
	for range 1000 {
		begun := Now()
		var step time.Duration
		for step == 0 {
			step = Since(begun)
		}
		least = min(least, step)
	}
	if least < 0 || least > 100*time.Microsecond {
		t.Errorf("the clock's least step is %v", least)
	}
}

func TestSecondsAreTheSystems(t *testing.T) {
	const pause, coarse = 100 * time.Millisecond, 32 * time.Millisecond
	outer := time.Now()
	begun := Now()
	time.Sleep(pause)
	if got, around := Since(begun), time.Since(outer); got < pause-coarse || got > around+coarse {
		t.Errorf("a pause of %v took %v, within %v by the system's clock", pause, got, around)
	}
}
