// Grey as a weighted sum of the three colours.
static inline real stage_lum(real red, real green, real blue,
                             float red_weight, float green_weight, float blue_weight) {
    return red_weight * red + green_weight * green + blue_weight * blue;
}
