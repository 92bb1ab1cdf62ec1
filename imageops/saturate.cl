// Moves a colour away from its pixel's grey, or towards it. In this form, 1 gives the colour and 0 the grey to the bit.
static inline real stage_saturate(real colour, real grey, float by) { return by * colour + (1.0f - by) * grey; }
