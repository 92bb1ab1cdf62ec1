package nd

// FFT returns the discrete Fourier transform X[k] = Σ x[j] exp(−2πi jk/n) along each of the
// axes, or along the last if none is given. So FFT(a, 0, 1) is NumPy's fft2 of a matrix.
//
// An axis may have any length but 0. One with a prime factor above 13 takes several times the
// time and memory. The error's root mean square is 1e-7 to 3e-7 of the result's, as with SciPy's
// float32. A GPU compiles a kernel for each new length.
func FFT[T float32 | complex64](a Array[T], axes ...int) Array[complex64] {
	return Array[complex64]{a.lazy.FFT(axes...)}
}

// IFFT is the inverse of [FFT]. Its exponent has the other sign, and it divides by n.
func IFFT(a Array[complex64], axes ...int) Array[complex64] {
	return Array[complex64]{a.lazy.IFFT(axes...)}
}

// RFFT is [FFT] of real numbers, with only the first n/2 + 1 frequencies along the last of the
// axes, since the others are conjugates of those.
func RFFT(a Array[float32], axes ...int) Array[complex64] {
	return Array[complex64]{a.lazy.RFFT(axes...)}
}

// IRFFT is the inverse of [RFFT], for a signal that has n samples along the last of the axes.
// As in NumPy, the spectrum is cut to n/2 + 1 frequencies there, or padded with zeros.
func IRFFT(a Array[complex64], n int, axes ...int) Array[float32] {
	return Array[float32]{a.lazy.IRFFT(n, axes...)}
}
