// Which pixel stands in for one outside the image. BORDER selects the rule. On the row abcd:
//
//     BORDER_CLAMP       aa|abcd|dd        BORDER_WRAP  cd|abcd|ab
//     BORDER_MIRROR      ba|abcd|dc        BORDER_ZERO  00|abcd|00
//     BORDER_REFLECT101  cb|abcd|cb

static inline int border_modulo(int i, int n) {
    const int rest = i % n;
    return rest < 0 ? rest + n : rest;
}

// The position in 0..n-1 whose value stands at position i, which may lie any
// distance outside; -1 where the value is zero.
static inline int border_index(int i, int n) {
#if BORDER == BORDER_CLAMP
    return min(max(i, 0), n - 1);
#else
    if ((uint)i < (uint)n) return i;
#if BORDER == BORDER_MIRROR
    i = border_modulo(i, 2 * n);
    return min(i, 2 * n - 1 - i);
#elif BORDER == BORDER_REFLECT101
    i = border_modulo(i, max(2 * n - 2, 1));
    return min(i, 2 * n - 2 - i);
#elif BORDER == BORDER_WRAP
    return border_modulo(i, n);
#else
    return -1;
#endif
#endif
}
