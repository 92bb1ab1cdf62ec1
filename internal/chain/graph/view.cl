// A sample of a view, or the fill where the view has left its image. Both keep their bits.
static inline real stage_fill(real v, real inside, float fill) { return inside != 0.0f ? v : (real)fill; }
