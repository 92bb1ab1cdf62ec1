// Changes the units of a sample: from stored levels to fractions, or the other way.
static inline real stage_scale(real v, float by) { return v * by; }

// The same for a sample that is a stored level, which then comes out whole.
static inline real stage_scale_whole(real v, float by) { return rint(v * by); }
