// The negative of a sample.
static inline real stage_invert(real v) { return 1.0f - v; }
