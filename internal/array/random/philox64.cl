// Random float64 numbers, after philox.cl. Two words make one, so a block gives two.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

INLINE PHILOX(double) philox_uniform64(philox_words w) {
    return PHILOX_CONVERT(double, PHILOX_AS(int, w.even >> 6)) * 0x1p-26 + PHILOX_CONVERT(double, PHILOX_AS(int, w.odd >> 5)) * 0x1p-53;
}

// Box and Muller's method, with a block's first number for the radius and its second for the angle.
INLINE PHILOX(double) philox_normal64(philox_words w) {
    const PHILOX(double) u = philox_uniform64(w);
    PHILOX(double) point;
    point.even = point.odd = sqrt(-2.0 * log(1.0 - u.even));
    point.even *= cos(2.0 * M_PI * u.odd);
    point.odd *= sin(2.0 * M_PI * u.odd);
    return point;
}

PHILOX_GENERATOR(uniform64, double, PHILOX(double), 2, philox_uniform64)
PHILOX_GENERATOR(normal64, double, PHILOX(double), 2, philox_normal64)
