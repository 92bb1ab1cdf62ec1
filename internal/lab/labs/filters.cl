// Grey from colour: 0.299 R + 0.587 G + 0.114 B, for n pixels of three bytes each.
// No pixel needs another, so the picture is treated as one long row. There is little
// to compute, and the kernels differ in how many bytes they ask for at a time.

static uchar grey_of(uchar red, uchar green, uchar blue)
{
    return (uchar)(0.299f * red + 0.587f * green + 0.114f * blue + 0.5f);
}

// A pixel each: three loads and a store, all of one byte. They are coalesced, but a
// warp's store fills only a quarter of a cache line.
__kernel void grey_pixel(__global uchar *grey, __global const uchar *rgb, uint n)
{
    uint i = get_global_id(0);
    if (i < n)
        grey[i] = grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
}

// Four pixels lie in three words:   R G B R | G B R G | B R G B
static uchar4 grey_of_four(uchar4 a, uchar4 b, uchar4 c)
{
    return (uchar4)(grey_of(a.x, a.y, a.z), grey_of(a.w, b.x, b.y), grey_of(b.z, b.w, c.x), grey_of(c.y, c.z, c.w));
}

// The pixels from `first` on, which are too few to fill a vector.
static void grey_rest(__global uchar *grey, __global const uchar *rgb, uint first, uint n)
{
    for (uint i = first; i < n; i++)
        grey[i] = grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
}

// Four pixels each: as many loads and stores as before, but of whole words.
__kernel void grey_words(__global uchar4 *grey, __global const uchar4 *rgb, uint n)
{
    uint i = get_global_id(0);
    if (i < n / 4)
        grey[i] = grey_of_four(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
    else
        grey_rest((__global uchar *)grey, (__global const uchar *)rgb, 4 * i, n);
}

// Sixteen pixels each, in 16 bytes at a time: the most that a GPU loads at once.
__kernel void grey_vectors(__global uchar16 *grey, __global const uchar16 *rgb, uint n)
{
    uint i = get_global_id(0);
    if (i < n / 16) {
        uchar16 a = rgb[3 * i], b = rgb[3 * i + 1], c = rgb[3 * i + 2];
        grey[i] = (uchar16)(grey_of_four(a.s0123, a.s4567, a.s89ab), grey_of_four(a.scdef, b.s0123, b.s4567),
                            grey_of_four(b.s89ab, b.scdef, c.s0123), grey_of_four(c.s4567, c.s89ab, c.scdef));
    } else {
        grey_rest((__global uchar *)grey, (__global const uchar *)rgb, 16 * i, n);
    }
}
