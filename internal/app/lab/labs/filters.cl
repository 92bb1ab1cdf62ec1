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

// Four pixels lie in three words, lowest byte first:   R G B R | G B R G | B R G B
// Words are taken apart by shifts, since compilers may split a vector of bytes into
// narrower loads.
static uint grey_of_four(uint a, uint b, uint c)
{
    uint first = grey_of(a, a >> 8, a >> 16), second = grey_of(a >> 24, b, b >> 8);
    uint third = grey_of(b >> 16, b >> 24, c), fourth = grey_of(c >> 8, c >> 16, c >> 24);
    return first | second << 8 | third << 16 | fourth << 24;
}

// The pixels from `first` on, which are too few to fill a vector.
static void grey_rest(__global uchar *grey, __global const uchar *rgb, uint first, uint n)
{
    for (uint i = first; i < n; i++)
        grey[i] = grey_of(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
}

// Four pixels each: as many loads and stores as before, but of whole words.
__kernel void grey_words(__global uchar *grey, __global const uchar *rgb, uint n)
{
    __global const uint *words = (__global const uint *)rgb;
    uint i = get_global_id(0);
    if (i < n / 4)
        ((__global uint *)grey)[i] = grey_of_four(words[3 * i], words[3 * i + 1], words[3 * i + 2]);
    else
        grey_rest(grey, rgb, 4 * i, n);
}

// Sixteen pixels each, in 16 bytes at a time: the most that a GPU loads at once.
__kernel void grey_vectors(__global uchar *grey, __global const uchar *rgb, uint n)
{
    __global const uint4 *vectors = (__global const uint4 *)rgb;
    uint i = get_global_id(0);
    if (i < n / 16) {
        uint4 a = vectors[3 * i], b = vectors[3 * i + 1], c = vectors[3 * i + 2];
        ((__global uint4 *)grey)[i] = (uint4)(grey_of_four(a.x, a.y, a.z), grey_of_four(a.w, b.x, b.y),
                                              grey_of_four(b.z, b.w, c.x), grey_of_four(c.y, c.z, c.w));
    } else {
        grey_rest(grey, rgb, 16 * i, n);
    }
}
