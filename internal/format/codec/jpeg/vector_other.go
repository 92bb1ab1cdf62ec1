//go:build !amd64

package jpeg

// Only amd64 has vector code, so these leave all the work to their callers.

func inverseInVectors([]byte, int, *block, *quantizer) (done bool) { return false }

func forwardInVectors(*quantized, []byte, int, *coding) (nonzero uint64, done bool) { return 0, false }

func doubleInVectors(_, _, _ []byte, _, _ uint64) (done int) { return 0 }

func colorsInVectors(_ [][3]byte, _, _, _ []byte) (done int) { return 0 }
