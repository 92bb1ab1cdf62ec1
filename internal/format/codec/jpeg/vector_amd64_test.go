package jpeg

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// bothWays fails unless work gives the same bytes with vectors and without.
func bothWays(t *testing.T, work func() []byte) {
	t.Helper()
	if !hasVectors {
		t.Skip("the CPU lacks AVX2")
	}
	got := work()
	hasVectors = false
	defer func() { hasVectors = true }()
	if want := work(); !bytes.Equal(got, want) {
		t.Fatalf("vectors give\n%v, and plain Go\n%v", got[:min(len(got), 200)], want[:min(len(want), 200)])
	}
}

func TestVectorsTransformAsGoDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	codings := []coding{newCoding(0, 100), newCoding(0, 90), newCoding(1, 75), newCoding(0, 1)}
	for trial := range 20000 {
		c := &codings[trial%len(codings)]
		// A few coefficients of any size, so that some blocks are just within 16 bits and some past.
		var b block
		for range 1 + random.IntN(8) {
			k := random.IntN(64)
			b.coefficients[k], b.nonzero = int16((random.IntN(14000)-7000)/int(c.steps[k])>>random.IntN(6)), (b.nonzero|1<<k)&^1
		}
		if k := 1 + random.IntN(63); b.nonzero>>k&1 == 0 || trial%16 == 3 { // stale, or too large for its product
			b.coefficients[k] = int16(random.Uint32())
		}
		samples := make([]byte, 8*11)
		bothWays(t, func() []byte {
			inverseDCT(samples, 11, &b, &c.steps)
			return bytes.Clone(samples)
		})
		bothWays(t, func() []byte {
			var q quantized
			if set := c.transform(&q, samples, 11); set != q.nonzero() {
				t.Fatalf("the coefficients that are not 0 are %#x, not %#x", q.nonzero(), set)
			}
			return q[:128]
		})
	}
}

func TestVectorsPaintAsGoDoes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	noise := func(n int) []byte {
		line := make([]byte, n)
		_, _ = random.Read(line)
		return line
	}
	for width := 8; width <= 72; width += 8 {
		near, far := noise(width+8), noise(width+8)
		bothWays(t, func() []byte {
			dst := make([]byte, 2*width)
			double(dst, near, far, 8*eachLane, 7*eachLane)
			return dst
		})
	}
	lines := samples{noise(1<<16 + 5), noise(1<<16 + 5), noise(1<<16 + 5)}
	for i := range 1 << 16 {
		lines[1][i], lines[2][i] = byte(i), byte(i>>8)
	}
	bothWays(t, func() []byte {
		dst := make([]byte, 3*len(lines[0]))
		fromYCbCr(dst, lines)
		return dst
	})
}
