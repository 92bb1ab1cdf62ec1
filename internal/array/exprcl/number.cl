// Accesses and operations for a vector of any type T.

typedef union {
    V all;
    T lane[LANES];
} NAMED(lanes);

INLINE V NAMED(gather)(global const T *from, index stride, int left) {
    NAMED(lanes) v;
    UNROLLED(k, LANES) v.lane[k] = from[LESSER(k, left - 1) * stride];
    return v.all;
}

// `whole` promises that all lanes are within the array, and that a contiguous vector is aligned.
#if ON_CPU
OUTLINED void NAMED(read_some)(T *to, global const T *from, index stride, int left) {
    for (int k = 0; k < LANES; k++) to[k] = from[LESSER(k, left - 1) * stride];
}

INLINE V NAMED(read)(global const T *from, index stride, bool contiguous, int left, bool whole) {
    if (left == LANES) return contiguous ? LOAD16(global, T, from) : NAMED(gather)(from, stride, LANES);
    NAMED(lanes) v;
    NAMED(read_some)(v.lane, from, stride, left);
    return v.all;
}

INLINE void NAMED(write)(global T *to, index stride, bool contiguous, int left, bool whole, V value) {
    if (contiguous && left == LANES) {
        if (STREAM && (size_t)to % sizeof(V) == 0) STREAM16(T, to, value);
        else STORE16(global, T, to, value);
        return;
    }
    const NAMED(lanes) v = {value};
    _Pragma("unroll 1") for (int k = 0; k < left; k++) to[k * stride] = v.lane[k];
}
#else
INLINE V NAMED(read)(global const T *from, index stride, bool contiguous, int left, bool whole) {
    return whole && contiguous ? *(global const V *)from : NAMED(gather)(from, stride, whole ? LANES : left);
}

INLINE void NAMED(write)(global T *to, index stride, bool contiguous, int left, bool whole, V value) {
    if (whole && contiguous) {
        *(global V *)to = value;
        return;
    }
    const NAMED(lanes) v = {value};
    UNROLLED(k, LANES) if (k < left) to[k * stride] = v.lane[k];
}
#endif

INLINE VECTOR(uchar) NAMED(equal)(V a, V b) { return TRUTH(a == b); }
INLINE VECTOR(uchar) NAMED(notequal)(V a, V b) { return TRUTH(a != b); }
INLINE VECTOR(uchar) NAMED(less)(V a, V b) { return TRUTH(a < b); }
INLINE VECTOR(uchar) NAMED(lessequal)(V a, V b) { return TRUTH(a <= b); }
INLINE VECTOR(uchar) NAMED(greater)(V a, V b) { return TRUTH(a > b); }
INLINE VECTOR(uchar) NAMED(greaterequal)(V a, V b) { return TRUTH(a >= b); }
INLINE V NAMED(where)(VECTOR(uchar) condition, V a, V b) { return CONVERT(BITS, condition != (VECTOR(uchar))(0)) ? a : b; }
INLINE V NAMED(sign)(V a) { return a > (V)(0) ? (V)(1) : a < (V)(0) ? (V)((T)-1) : a == (V)(0) ? (V)(0) : a; }
