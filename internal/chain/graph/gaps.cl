// Cells without data, and samples that are held as integers' bits.
//
// In a plane, a cell without data has the bits GAP. These functions compare and
// choose, and do no arithmetic on such a cell, so its bits survive.

static inline integer is_gap(real v) { return as_integer(v) == (integer)GAP; }

// Marks the cells of a stored image that have its no-data value.
static inline real stage_gap_mark(real v, float no_data) { return (v != v) | (v == no_data) ? as_real((integer)GAP) : v; }

static inline real stage_gap_mask(real v) { return is_gap(v) ? (real)1.0f : (real)0.0f; }
static inline real stage_gap_weight(real v) { return is_gap(v) ? (real)0.0f : (real)1.0f; }

// Stand-ins for a gap that a sum, a maximum and a minimum pass over.
static inline real stage_gap_zero(real v) { return is_gap(v) ? (real)0.0f : v; }
static inline real stage_gap_least(real v) { return is_gap(v) ? as_real((integer)LEAST) : v; }
static inline real stage_gap_greatest(real v) { return is_gap(v) ? as_real((integer)GREATEST) : v; }

static inline real stage_gap_else(real v, real other) { return is_gap(v) ? other : v; }
static inline real stage_gap_keep(real v, real before) { return is_gap(before) ? before : v; }

// The last step of a normalised convolution.
static inline real stage_gap_mean(real sum, real weight, float least) {
    return weight > least ? sum / weight : as_real((integer)GAP);
}

// Gives gaps the output's no-data value. A result from low to high would be stored
// as that value too, and so takes the level beside it.
static inline real stage_gap_store(real v, float no_data, float low, float high, float beside) {
    return v != v ? (real)no_data : (v >= low) & (v <= high) ? (real)beside : v;
}

// A uint32 compares as an int32 once its top bit is flipped.
static inline integer bits_below(real a, real b) {
    const integer flip = (integer)(LEAST ^ INT_MIN);
    return (as_integer(a) ^ flip) < (as_integer(b) ^ flip);
}

static inline real stage_bits_min(real a, real b) { return bits_below(b, a) ? b : a; }
static inline real stage_bits_max(real a, real b) { return bits_below(a, b) ? b : a; }

// Takes the stored value of an 8- or 16-bit sample. Adding 1.5 x 2^23 leaves it in the low bits.
static inline real stage_bits_widen(real v, float scale) {
    return as_real(as_integer(fma(v, (real)scale, (real)0x1.8p23f)) - 0x4b400000);
}

// Saturates a signed integer to a uint32, or a uint32 to an int32.
static inline real stage_bits_other_sign(real v) {
    return as_integer(v) < 0 ? as_real((integer)(LEAST == 0 ? 0 : INT_MAX)) : v;
}

// These two bring an image with another no-data value, or none, to that of the result.
static inline real stage_bits_beside(real v, float beside) { return is_gap(v) ? (real)beside : v; }
static inline real stage_bits_mark(real v, real stored, float no_data) {
    return as_integer(stored) == (integer)as_int(no_data) ? as_real((integer)GAP) : v;
}
