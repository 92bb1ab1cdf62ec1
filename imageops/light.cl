// sRGB's curve is a straight line up to a knee, and past that a power, which the caller has computed.
static inline real stage_knee(real v, real curved, float knee, float slope) { return v > knee ? curved : v * slope; }
