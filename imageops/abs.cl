// A sample's magnitude.
static inline real stage_abs(real v) { return fabs(v); }
